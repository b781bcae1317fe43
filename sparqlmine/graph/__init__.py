"""Where triples live: files, the Oxigraph store and the integer index."""
