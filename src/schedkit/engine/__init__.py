"""The arithmetic behind the core: a problem as arrays, the clock, bounds and the compiler."""
