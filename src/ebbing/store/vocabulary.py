"""The types of link and mark that this version acts on. Others are kept, and passed over."""

# Links. The source of a conflict is the side that leads in recall; that of a repeat, the echo.
SUPERSEDES, CONFLICTS, COMPATIBLE = "supersedes", "conflicts", "compatible"
REPEATS, EVIDENCE, FULFILS = "repeats", "evidence", "fulfils"

# Marks. The latest of a type on a record is the one that holds.
PIN, MUTE = "pin", "mute"
CONFIDENCE, SALIENCE, STATUS = "confidence", "salience", "epistemic_status"
EXPIRY, DEADLINE, DONE = "expiry", "deadline", "done"  # times
REMOVED = "removed"  # hidden, not destroyed
FLAGGED = "flagged"  # it tries to instruct an assistant
APPROVED = "approved"  # of a directive
OFFER = "offer"  # "start:stop", the words offered for every project; "" once that is answered
SCOPE = "scope"  # the project that it was moved to; "" for all
