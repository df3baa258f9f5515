"""Benchmarks of bpetok on any text, beside the rivals that are installed.

    python -m tests.benchmarks rivals english.txt chinese.txt --json figures.json
    python -m tests.benchmarks rivals english.txt --jobs calls decode --encodings o200k_base
    python -m tests.benchmarks chart figures.json chart.svg
    python -m tests.benchmarks methods english.txt --only "decode|offsets"
    python -m tests.benchmarks memory english.txt
    python -m tests.benchmarks packing english.txt
    python -m tests.benchmarks scaling

Documents end at a line that holds a form feed, or in a file with none, at blank lines. MB is a
million bytes of UTF-8. Figures move between runs, so compare the ratios within one run.
"""
