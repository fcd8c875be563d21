"""Hashes that are stored, so none may change."""

import hashlib

import msgspec


def digest_of(value: object) -> str:
    return hashlib.sha256(msgspec.json.encode(value, order="sorted")).hexdigest()


def derived_id(*parts: str) -> str:
    """Short, and the same for the same parts, so that a retry makes nothing twice."""
    return hashlib.sha256("\0".join(parts).encode(errors="replace")).hexdigest()[:16]
