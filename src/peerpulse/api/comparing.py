from peerpulse.api.base import StudyBase


class ComparingMethods(StudyBase):
    pass
