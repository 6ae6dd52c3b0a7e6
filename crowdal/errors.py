"""Errors whose message is one line that a user can act on."""


class CrowdalError(Exception):
    """Something the user can put right; the CLI and the API show the message as it is."""


class InputError(CrowdalError, ValueError):
    """A file, option or label that cannot be used."""


class NotFoundError(CrowdalError, LookupError):
    """No such campaign, annotator or task, or none that the caller may see."""


class DeletedError(NotFoundError):
    """The campaign was there when it was opened, and is no longer."""


class ConflictError(CrowdalError):
    """The request contradicts what is already stored."""


class ExpiredError(CrowdalError):
    """The task ran out, and its slot or its money has gone to someone else."""


class AccessError(CrowdalError):
    """The token is missing, unknown or revoked."""


class DatabaseError(CrowdalError):
    """The database cannot be reached, is busy, or has a schema that this version cannot use."""
