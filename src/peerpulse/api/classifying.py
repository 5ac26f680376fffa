from peerpulse.api.base import StudyBase


class ClassifyingMethods(StudyBase):
    pass
