"""A signed study, written as the Review page writes one."""

from dataclasses import replace

from fairshift.questions.review.review import Review
from fairshift.questions.view_state import ViewState
from fairshift.study_file import SavedFile, SavedStudy, study_bytes


def signed_review(results, chosen=None, **more):
    """Pin each setting or audit under its name. `more` replaces fields of the review."""
    review = Review()
    for name, result in results.items():
        review = result.pinned(review, name)
    return replace(review.choosing(chosen), **more)


def save_study(path, review):
    """Write the review as a study without its data."""
    record = review.pins[0].record
    table = SavedFile(record.files.table)
    path.write_bytes(
        study_bytes(SavedStudy(None, table, None, record.settings, ViewState(), review))
    )
    return path
