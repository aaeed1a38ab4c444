"""Counts the visitors in a made-up log, slowly. See docs/python.md."""

from collections import Counter
from datetime import datetime


class Report:
    def __init__(self) -> None:
        self.visitors: list[str] = []
        self.by_weekday: Counter[int] = Counter()

    def add(self, line: str) -> None:
        day, visitor = line.split()
        if visitor not in self.visitors:
            self.visitors.append(visitor)
        self.by_weekday[datetime.strptime(day, "%Y-%m-%d").weekday()] += 1


def main() -> None:
    report = Report()
    for number in range(40000):
        report.add(f"2025-03-{number % 28 + 1:02} user{number * 7919 % 3001}")
    print(len(report.visitors), "visitors")


main()
