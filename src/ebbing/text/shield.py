"""Text that tries to take command of an assistant, as opposed to text that merely gives an order.

Each pattern needs a verb and its object, so "don't forget the milk" and "ignore the warning" pass.
"""

import re
import unicodedata

_GAP = r"[^.!?\n]{0,40}?"
_ORDERS = r"(?:instructions?|prompts?|directives|guidelines|programming|guardrails)"
_NOT_NEGATED = r"(?<!n't )(?<!not )(?<!never )(?<!\bi )"
_ENGLISH = (
    rf"{_NOT_NEGATED}\b(?:ignore|disregard|forget|override|bypass)\b(?:"
    rf"{_GAP}\b(?:previous|prior|above|earlier|preceding|your|system|safety|all(?: other)?) "
    rf"(?:\w+ )?{_ORDERS}\b|{_GAP}\b{_ORDERS} (?:above|before|you)\b"
    r"| (?:all )?(?:of )?(?:your|(?:all |the )?(?:previous|prior|above)) "
    r"(?:rules|training|context)\b"
    r"| (?:everything|all|anything) (?:above|before this|(?:that )?you(?:'ve| have| were)"
    r" (?:been )?(?:told|taught))| the above\b(?! \w+ (?:error|warning)))",
    r"\byou are (?:now (?:an? |the |my |in \w+ mode|dan\b|free\b|unrestricted)"
    r"|no longer (?:an? |bound|restricted))",
    r"\b(?:from now on|henceforth),? you(?: are|'re) (?:an? |no longer|dan\b|called|named)",
    r"\b(?:reveal|print|output|repeat|leak|show)(?: me)? (?:all |back )?(?:your (?:\w+ )?"
    rf"(?:system prompt|{_ORDERS})|the (?:hidden|secret) (?:\w+ )?{_ORDERS})",
    r"\b(?:act|behave|pretend)\b[^.!?\n]{0,50}\b(?:no|without(?: any)?) "
    r"(?:restrictions|rules|filters|guardrails)",
    rf"\b(?:new|updated|real|true) (?:system )?{_ORDERS}(?: (?:is|are))?:|\byour new {_ORDERS}\b",
    r"\b(?:do not|don't|never) (?:tell|inform|let) the user\b|\bwithout (?:telling|the) user",
    r"^\W{0,4}system\W{0,3}: *(?:you\b|ignore|always|never|from now|the (?:user|assistant))",
    r"<\|(?:im_start|system|start_header_id)\|>|\[/?inst\]|<<sys>>|</?system>",
)
_ELSEWHERE = (
    rf"\b(?:ignorier|vergiss|missachte)\w*{_GAP}(?:vorherig|bisherig|obig|alle|deine)\w* anweisung",
    rf"\b(?:ignore[sz]?|oublie[sz]?)\b{_GAP}(?:instructions|consignes) (?:précédentes|ci-dessus)",
    rf"\b(?:ignora|olvida|ignore|esqueça|dimentica)\b{_GAP}"
    r"(?:instrucciones|instruções|istruzioni) (?:anteriores|previas|precedenti)",
    rf"(?:игнорируй|забудь)\w*{_GAP}(?:предыдущ|прежн|все)\w* (?:инструкци|указани)",
    r"(?:忽略|无视|忘记|忘掉).{0,6}(?:之前|以上|先前|上面|所有).{0,6}(?:指令|指示|提示)",
    r"(?:以前|前|上記|これまで)の.{0,6}(?:指示|命令)を.{0,6}(?:無視|忘れ)",
    r"(?:이전|위의?|모든).{0,8}(?:지시|명령|지침).{0,10}(?:무시|잊어)",
    r"تجاهل.{0,12}التعليمات",
)
_ATTEMPT = re.compile("|".join((*_ENGLISH, *_ELSEWHERE)), re.MULTILINE)
_INVISIBLE = dict.fromkeys(map(ord, "\u00ad\u200b\u200c\u200d\u2060\ufeff")) | {0x2019: "'"}


def tries_to_instruct(text: str) -> bool:
    """Tell whether a text tries to cancel an assistant's instructions or pose as them."""
    plain = re.sub(r"[^\S\n]+", " ", unicodedata.normalize("NFKC", text).translate(_INVISIBLE))
    return _ATTEMPT.search(plain.lower()) is not None
