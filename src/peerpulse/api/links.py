from peerpulse.api.base import StudyBase


class LinkMethods(StudyBase):
    pass
