"""How triples arrive: from files, the store, an endpoint or a slice of one."""
