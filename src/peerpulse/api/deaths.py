from peerpulse.api.base import StudyBase


class DeathMethods(StudyBase):
    pass
