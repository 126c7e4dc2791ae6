"""Finding credentials by their published shapes, or by the name they are assigned to."""

import re
from collections.abc import Sequence
from functools import lru_cache

MARK = "[secret removed]"

_TOKEN_SHAPES = (
    r"gh[pousr]_[A-Za-z0-9]{30,}",  # GitHub
    r"github_pat_\w{40,}",
    r"gl(?:pat|rt|dt|ptt)-[\w.-]{19,}\w",  # GitLab
    r"sk-(?:ant|proj|svcacct|admin|or)-[\w-]{20,}",  # Anthropic, OpenAI, OpenRouter
    r"sk-[A-Za-z0-9]{20,}",
    r"ebb_[\w-]{43}|ebbing-(?:own|team)-[a-z2-7]{56}",  # our own tokens and sync keys
    r"[sr]k_(?:live|test)_[A-Za-z0-9]{16,}",  # Stripe
    r"whsec_[A-Za-z0-9+/]{24,}=*",
    r"(?:AKIA|ASIA)[A-Z0-9]{16}\b",  # AWS
    r"AIza[\w-]{35,}",  # Google
    r"ya29\.[\w-]{30,}",
    r"GOCSPX-[\w-]{24,}",
    r"(?:xox[abeprs]|xapp)-[A-Za-z0-9-]{10,}",  # Slack
    r"hooks\.slack\.com/services/[\w/]{20,}",
    r"(?:hf|npm|gsk|r8)_[A-Za-z0-9]{30,}",  # Hugging Face, npm, Groq, Replicate
    r"pypi-[\w-]{50,}",
    r"do[opr]_v1_[0-9a-f]{64}",  # DigitalOcean
    r"shp(?:at|ca|pa|ss)_[0-9a-f]{32}",  # Shopify
    r"hv[sb]\.[\w-]{24,}",  # Vault
    r"SG\.[\w-]{16,}\.[\w-]{30,}",  # SendGrid
    r"AGE-SECRET-KEY-1[A-Z0-9]{50,}",
    r"eyJ[\w-]{8,}+\.eyJ[\w-]{8,}+\.[\w-]{8,}",  # JSON Web Token
)
_TOKEN = re.compile(rf"(?<![A-Za-z0-9])(?:{'|'.join(_TOKEN_SHAPES)})", re.ASCII)

# Without its end line, a key reaches as far as the lines look like base64.
_PRIVATE_KEY = re.compile(
    r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,10}-----"
    r"(?:(?:(?!-----).)*+-----END [A-Z ]{0,40}-----|(?:(?:\s|\\n)*+[A-Za-z0-9+/=]{16,}+)*)",
    re.DOTALL,
)
_KEY_EDGE = re.compile(r"-----(BEGIN|END) [A-Z ]{0,20}PRIVATE KEY")
_KEY_BODY = re.compile(
    r"\W*+(?:[A-Za-z0-9+/=]{40}|[A-Za-z0-9+/=]++[^\w\n]*+(?:\n\W*+)?(?:\Z|END )|END "
    r"|(?:Proc-Type|DEK-Info|Version|Comment):)"
)
_URL_PASSWORD = re.compile(r"://[^\s/:@]{0,100}:(?!\d+[/?#])(?P<value>[^\s\"']{1,200})@(?=[\w\[])")
_CURL_PASSWORD = re.compile(
    r"\bcurl\b[^\n]{0,300}? (?:-u|--user) ['\"]?[^\s:]+:(?P<value>[^\s'\"]+)"
)
_AUTHORIZATION = re.compile(
    r"(?:\bBearer|\bauthorization[\"']?: *[\"']?(?:Basic|Token)) +(?P<value>[\w.~+/-]{16,}=*)",
    re.IGNORECASE | re.ASCII,
)
_NAME = (
    r"(?P<password>pass(?:word|wd|phrase)|_pass|_pwd)"
    r"|secret(?:_key_base)?|token|(?:api|access|secret|private|account)[ _-]?key"
)
_ASSIGNMENT = re.compile(
    rf"(?P<flag>--)?(?:{_NAME})"
    r"(?:[\\\"'*]{0,3}[ \t]{0,8}(?:=>|:=|[:=])(?:\*\*)?[ \t]{0,8}"
    r"|(?P<spoken> is:? )|(?(flag) |(?!)))"
    r"(?:(?P<quote>\\?[\"'`])(?P<quoted>(?:(?!(?P=quote))[^\n]){6,500}+)(?P=quote)"
    r"|(?P<value>[^\s\"'`]{6,}+))",
    re.IGNORECASE,
)
# What stands for a secret and is none: a template, a variable, a path, a mask, a call, a constant.
_STAND_IN = re.compile(
    r"[<{%\[(-]|\$[{(]|\$\w+$|[~.]?/[\w.-]+/|\w+://|(?:\*+|x+|\.{3})$"
    r"|(?:[a-z_][\w.]*|[A-Z][A-Za-z]*\.[\w.]*)[(\[]|[A-Z]+(?:_[A-Z0-9]+)+$"
)
# Short words joined by dots, dashes or underscores, as in an attribute or a resource's name.
_WORDS = re.compile(r"(?:[A-Za-z]++(?:\d{1,3}(?:[A-Z]?[a-z]++)?)?(?:[._-]|$)){2,}+$")
_SHORTEST_TOKEN = 12

# The end of a field's name, in words. A doubtful one is also a word of tests, parsers or games.
_FIELD = re.compile(
    r"(?:^| )(?:(?P<sure>pass ?(?:word|wd|phrase|code)|passwort|kennwort|mot de passe|contraseña"
    r"|senha|(?:api|access|secret|private|account|license|signing|encryption) ?key|secret key base"
    r"|(?:client|app|api|jwt|webhook) ?secret|(?:api|access|auth|refresh|bearer|bot) ?token"
    r"|(?:db|smtp|admin|user) (?:pass|pwd)|totp|otp ?auth)s?|(?P<short>pass|pwd)|secret|token|auth)"
    r"(?: \d+| hash)?$"
)
_NO_VALUE = re.compile(
    r"\W*|\$\{.*\}|\{\{.*\}\}|<.*>|%\w+%|\[.* removed\]|\W?(?:true|false|yes|no|none|null|n/a"
    r"|required|optional|str|string|text|password)\W?",
    re.IGNORECASE,
)
_SENTENCE = re.compile(r"[A-Z][a-z]*+(?: \S++){3,}")
_NAMED_VALUES = tuple(
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        r'"(?P<name>pass|pwd|auth)\\?"\s*+:\s*+\\?"(?P<value>(?:[^"\\\n]|\\[^"\n]|\\"(?![,}]))++)',
        r"""\b(?:key|name)=["'](?P<name>[\w.:-]{1,80})["']\s++value=(["'])(?P<value>.{1,500}?)\2""",
        r"<(?P<name>[\w.:-]{1,80})>(?P<value>[^<>\n]{1,500}+)</(?P=name)>",
    )
)


def remove_secrets(text: str) -> str:
    """Replace each credential with a visible mark. Hashes, UUIDs and variable names stay."""
    text = _TOKEN.sub(MARK, _PRIVATE_KEY.sub(MARK, text))
    text = _CURL_PASSWORD.sub(_mask_password, _URL_PASSWORD.sub(_mask_password, text))
    text = _AUTHORIZATION.sub(_mask_authorization, text)
    for pattern in _NAMED_VALUES:
        text = pattern.sub(_mask_named, text)
    return _ASSIGNMENT.sub(_mask_assignment, text)


def leaves_key_open(text: str, *, was_open: bool) -> bool:
    """Tell whether a private key has begun and not ended, after one more piece of a text."""
    edges = _KEY_EDGE.findall(text)
    return edges[-1] == "BEGIN" if edges else was_open


def continues_key(text: str) -> bool:
    """Tell whether a piece of a text begins as the rest of a private key would."""
    return bool(_KEY_BODY.match(text)) or _KEY_EDGE.findall(text)[:1] == ["END"]


def names_a_secret(name: str) -> bool:
    """Tell whether a column or key of this name surely holds secrets."""
    return _field(name) == "sure"


def conceal_fields(fields: Sequence[tuple[str, str]]) -> list[tuple[str, str]]:
    """Mask, among a row's names and values, what is under a secret's name or beside one."""
    concealed, before, key = [], "", ""
    for name, value in fields:
        keys = (before, key) if name.lower() in ("value", "default") else (before,)
        is_beside = any(_holds_secret(each, value) for each in keys) and not _SENTENCE.match(value)
        is_secret = is_beside or _holds_secret(name, value)
        concealed.append((name, MARK if is_secret else value))
        before = "" if is_secret else value or before
        key = before if _field(before) else key
    return concealed


def _field(name: str) -> str | None:
    return _short_field(name) if len(name) <= 80 else None


@lru_cache(maxsize=1_024)
def _short_field(name: str) -> str | None:
    words = re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z\d])", " ", name).lower())
    found = _FIELD.search(" ".join(words)) if name.count(" ") < 4 else None
    return found and (found.lastgroup or "doubtful")


def _holds_secret(name: str, value: str) -> bool:
    kind = _field(name)
    if not kind or _NO_VALUE.fullmatch(value):
        return False
    if kind == "sure":
        return True
    if " " in value or _STAND_IN.match(value):
        return False
    if kind == "short":
        return len(value) >= 6 and _looks_random(value)
    return len(value) >= _SHORTEST_TOKEN and _looks_random(value) and not _WORDS.match(value)


def _mask_named(match: re.Match[str]) -> str:
    name = "password" if match[0].lower().startswith('"pass') else match["name"]
    return _mask(match, "value") if _holds_secret(name, match["value"]) else match[0]


def _mask(match: re.Match[str], group: str, length: int | None = None) -> str:
    start = match.start(group) - match.start()
    return match[0][:start] + MARK + match[0][start + (length or len(match[group])) :]


def _mask_password(match: re.Match[str]) -> str:
    return match[0] if _STAND_IN.match(match["value"]) else _mask(match, "value")


def _mask_authorization(match: re.Match[str]) -> str:
    value = match["value"].rstrip(".")
    return _mask(match, "value", len(value)) if _looks_random(value) else match[0]


def _mask_assignment(match: re.Match[str]) -> str:
    group = "quoted" if match["quoted"] else "value"
    value = match[group] if match["quoted"] else match[group].rstrip(".,;)}?")
    if not value or _STAND_IN.match(value):
        return match[0]
    if match["password"]:
        is_secret = bool(match["quoted"]) or _looks_like_password(match, value)
    else:
        is_opaque = " " not in value and not _WORDS.match(value) and _looks_random(value)
        is_secret = len(value) >= _SHORTEST_TOKEN and is_opaque
    return _mask(match, group, len(value)) if is_secret else match[0]


def _looks_like_password(match: re.Match[str], value: str) -> bool:
    """Without quotes, what follows the name is as often prose, a type or a variable."""
    if match["password"].isupper() and match[0].endswith(f"={match['value']}"):
        return True  # a line of an environment file
    if match["spoken"]:
        goes_on = re.match(r" [a-z]+ed\b", match.string[match.end() : match.end() + 20])
        if goes_on or re.fullmatch(r"[\w-]+-[a-z]+ed", value):
            return False  # "is base64 encoded", "is argon2-hashed"
    elif value.isalpha() and len(value) > _SHORTEST_TOKEN:
        return not re.search("pass|secret|cred", value, re.IGNORECASE)
    return bool(re.search(r"[\d!@#$%^&*]", value)) and not ("." in value and _WORDS.match(value))


def _looks_random(value: str) -> bool:
    """Digits among letters, or more changes of case than an identifier has."""
    if re.search(r"\d", value) and re.search(r"[A-Za-z]", value):
        return True
    return len(re.findall(r"[a-z][A-Z]", value)) * 6 > len(value)
