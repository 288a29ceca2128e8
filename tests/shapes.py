"""Synthetic tables with the shapes, names and traps of real files that people have brought."""

import numpy as np
import pandas as pd

from tests.people import applicants, berkeley, decided, lopsided


def _coded(people, name):
    return people.assign(**{name: (people["hired"] == "yes").astype(int)}).drop(columns="hired")


def mortgages():
    """Race is spread over 0/1 columns, empty for some, and the rare 1 is unwanted."""
    people, rng = lopsided(share=0.9), np.random.default_rng(0)
    race = np.where(people["sex"] == "female", "black", rng.choice(["white", "asian"], len(people)))
    flags = pd.get_dummies(race, dtype=float).mask(
        pd.Series(rng.random(len(people)) < 0.14), axis=0
    )
    return flags.assign(
        female=rng.integers(0, 2, len(people)),
        income=people["years"],
        debt=people["merit"],
        high_priced=(people["hired"] == "no").astype(int),
    )


def law_school():
    people = _coded(lopsided(share=0.89), "pass_bar")
    race = people.pop("sex").map({"male": "White", "female": "Non-White"})
    return people.assign(male=np.arange(len(people)) % 2, race=race)


def bank():
    people = applicants(1500).drop(columns="sex").rename(columns={"hired": "y"})
    return people.assign(default=np.where(people["years"] > 12, "unknown", "no"))


def berkeley_counts():
    rows = berkeley().value_counts().reset_index(name="Freq")
    rows.columns = ["Gender", "Dept", "Admit", "Freq"]
    return rows.replace({"admit": "Admitted", "reject": "Rejected"})


def exam():
    log = decided(White=(41, 68), Non_White=(15, 50))
    passed = (log["decision"] == "hired").astype(int)
    return pd.DataFrame(
        {
            "Race": log["group"],
            "Combine": 60 + 15 * passed + np.arange(118) / 20,
            "Promoted": 2 * passed - 1,
        }
    )


def hospitals():
    people = applicants(920).rename(columns={"team": "dataset_location"})
    people["years"] += 6 * (people["dataset_location"] == "plant")
    grade = (people.pop("hired") == "yes") * (1 + np.arange(920) % 4)
    return people.assign(id=np.arange(920), heart_disease_status=grade)


def risk_decisions():
    people = applicants(1500)
    return pd.DataFrame(
        {
            "entity_id": np.arange(1500),
            "score": (people["years"] > 10).astype(float),
            "label_value": (people["hired"] == "yes").astype(int),
            "sex": people["sex"],
        }
    )


def staff():
    """Nothing here says which column is the decision."""
    people = _coded(applicants(), "raise").assign(discipline=lambda rows: rows["age"] % 2)
    return people.assign(HispanicLatino=np.where(people["age"] % 3, "No", "Yes"))
