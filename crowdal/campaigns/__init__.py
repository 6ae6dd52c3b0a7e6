"""The operations on a campaign: the engine on a database. This package owns every transaction."""
