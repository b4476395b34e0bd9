"""Independent agents on isolated git refs, reconciled by a judge."""
