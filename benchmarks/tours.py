"""`doctor` and `calibrate` on seeded tours with mixed faults: tours.py [FIRST_SEED [COUNT]]."""

import sys
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "test"))
from support.faulty_tours import Tour, judge_the_doctor, judge_the_mass


def main(first: int = 0, count: int = 200) -> None:
    verdicts, masses = Counter[str](), Counter[str]()
    for seed in range(first, first + count):
        wrong, has_block = judge_the_doctor(seed)
        if wrong:
            print(f"seed {seed}, with {Tour.mixed(seed)[1]}: wrong {wrong}", flush=True)
        verdicts["wrong" if wrong else "a block to paste" if has_block else "left open"] += 1
        masses[judge_the_mass(seed)] += 1
    print(f"doctor: {dict(verdicts)}\nmass: {dict(masses)}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
