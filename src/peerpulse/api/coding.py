from peerpulse.api.base import StudyBase


class CodingMethods(StudyBase):
    pass
