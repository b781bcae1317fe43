"""Where proposals come from. A module here lists triples, and leaves their confidence to others."""
