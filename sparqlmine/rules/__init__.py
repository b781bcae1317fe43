"""What a rule is: atoms, canonical form, text syntax and compilation to SPARQL."""
