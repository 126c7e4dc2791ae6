"""Ebbing inside other frameworks."""
