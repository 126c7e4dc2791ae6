"""The types of link and mark that this version acts on. Others are kept, and passed over."""

# Links. The source of a conflict is the side that leads in recall; that of a repeat, the echo.
SUPERSEDES, CONFLICTS, COMPATIBLE = "supersedes", "conflicts", "compatible"
REPEATS, EVIDENCE = "repeats", "evidence"
MAY_UPDATE = "may_update"  # too unsure for a conflict; it only decides who leads in a near tie
COUNTERS = "counters"  # from a record to a belief or action that it speaks against
CAUSAL, CO_OCCURRENCE, SIMILAR, ENTITY = EDGES = ("causal", "co_occurrence", "similar", "entity")

# Marks. The latest of a type on a record is the one that holds.
PIN, MUTE = "pin", "mute"
CONFIDENCE, SALIENCE, STATUS = "confidence", "salience", "epistemic_status"
EXPIRY, DEADLINE, DONE = "expiry", "deadline", "done"  # times
REMOVED = "removed"  # hidden, not destroyed
FLAGGED = "flagged"  # it tries to instruct an assistant
APPROVED = "approved"  # of a directive
OFFER = "offer"  # "start:stop", the words offered for every project; "" once that is answered
SCOPE = "scope"  # the project that it was moved to; "" for all
FADED = "faded"  # true while it is hidden for disuse; false once it is rescued, which is for good
LOCATION = "location"  # where in its file a passage has moved to
FEEDBACK = "feedback"  # from -1 to 1
SUCCESSES, FAILURES = "successes", "failures"  # of work that relied on it

# Kinds that sleep makes. Each is linked to its evidence, and counts only while all of that does.
BELIEF, ACTION, INSIGHT = DERIVED = ("belief", "action", "insight")
DOCUMENT = "document"  # the kind of a file's passage, whose `source` is the file
