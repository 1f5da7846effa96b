"""Computes one result for all the queries that differ only in what the result does not depend on."""
