"""The search on job lists under the whole model, and the exact one for small problems."""
