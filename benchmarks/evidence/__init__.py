"""The benchmarks behind docs/evidence.md. Run: python -m benchmarks.evidence --help"""
