# OpenSHMEM 1.6 conformance: one program for each family of functions.
