"""People own their data: forgetting, editing, erasing, exporting and linking."""

from akira.privacy.erasing import erase_group, erase_hub, erase_private_room, erase_user
from akira.privacy.export import export_user, whereabouts
from akira.privacy.forgetting import forget_fact, forget_matching
from akira.privacy.linking import link_user
from akira.privacy.messages import clear_history, delete_message, edit_message, withdraw_reply
from akira.privacy.sweeping import sweep

__all__ = [
    "clear_history",
    "delete_message",
    "edit_message",
    "erase_group",
    "erase_hub",
    "erase_private_room",
    "erase_user",
    "export_user",
    "forget_fact",
    "forget_matching",
    "link_user",
    "sweep",
    "whereabouts",
    "withdraw_reply",
]
