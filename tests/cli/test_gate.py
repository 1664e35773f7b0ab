import json

import pandas as pd
import pytest

CHECK = "check batch.csv --sensitive race --prediction decision --selected yes --no-audit"
RUN = "run loans.csv --label y --favorable yes --sensitive a[/b] --no-audit"


def write_batch(**approved_of_400):
    """A week's decisions, with no outcomes."""
    rows = [
        (race, "yes" if row < approved else "no", "FM"[row % 2], row)
        for race, approved in approved_of_400.items()
        for row in range(400)
    ]
    table = pd.DataFrame(rows, columns=["race", "decision", "sex", "who"])
    table.assign(who=table.race + (table.who // 4).astype(str)).to_csv("batch.csv", index=False)


@pytest.mark.parametrize(
    ("black", "codes"), [(180, (0, 0, 0)), (156, (0, 0, 4)), (100, (0, 4, 4))], ids=str
)
def test_require_exits_with_4_when_the_verdict_is_worse(fairrr, black, codes):
    write_batch(White=200, Black=black, Asian=300)
    line = f"{CHECK} --reference White --min-ratio 0.8"
    requirements = ("", "--require within-noise", "--require holds")
    assert tuple(fairrr(f"{line} {each}").code for each in requirements) == codes


def test_a_pooled_miss_does_not_pass_the_gate(fairrr):
    write_batch(White=280, Black=180, Asian=360)
    done = fairrr(f"{CHECK} --privileged White --min-ratio 0.8 --require holds")
    assert done.code == 4
    assert "0.643" in done.err
    assert "0.643" in done.out


def test_each_groups_ratio_and_gap_to_its_reference_are_in_the_text_and_the_json(fairrr):
    write_batch(White=200, Black=100)
    line = f"{CHECK} --sensitive sex --combine separate --reference race=White --reference sex=M"
    decisions = json.loads(fairrr(f"{line} --json").out)["decisions"]
    black = next(group for group in decisions["groups"] if group["name"] == "Black")
    assert (black["attribute"], black["ratio"], black["gap"]) == ("race", 0.5, 0.25)
    assert [each["reference"] for each in decisions["attributes"]] == ["White", "M"]
    text = fairrr(line).out
    assert "0.500 ({:.3f}–{:.3f})".format(*black["ratio_interval"]) in text
    assert "By sex, against M" in text


def test_only_merge_below_and_person_reach_a_check(fairrr):
    write_batch(White=200, Black=100, Asian=300)

    def measured(options):
        return json.loads(fairrr(f"{CHECK} {options} --json").out)["decisions"]

    assert measured("--only White --only Asian")["disparity"] == 0.25
    table = pd.read_csv("batch.csv")
    table[(table.race == "White") | (table.index % 2 == 0)].to_csv("batch.csv", index=False)
    assert [group["rows"] for group in measured("--merge-below 300")["groups"]] == [400, 400]
    rows, people = (measured(each)["disparity_interval"] for each in ("", "--person who"))
    assert people[0] < rows[0] < rows[1] < people[1]


def test_a_run_that_misses_the_requirement_still_writes_its_files(fairrr, folder):
    assert fairrr(f"{RUN} --delta 0.9 --require within-noise").code == 0
    assert fairrr(f"{RUN} --delta 0 --require holds --out fair.csv").code == 4
    assert (folder / "fair.csv").exists()


@pytest.mark.parametrize("line", [CHECK, f"{RUN} --t 0.1"])
def test_require_without_a_target_is_refused_at_once(fairrr, line):
    done = fairrr(f"{line} --require holds")
    assert (done.code, done.out) == (2, "")
    assert "--require needs a target" in done.err
