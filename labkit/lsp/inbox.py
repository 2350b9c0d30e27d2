"""What a server has said unasked: diagnostics, progress and complaints."""

import re
from typing import Any
from urllib.parse import unquote

from lsprotocol import types

_OTHER_GHC = re.compile(
    r"compiled against GHC \S+ but currently using \S+"
    r"|GHC ABIs don't match"
    r"|ghcide compiled by GHC \S+ failed to load packages"
)


def ghc_mismatch(text: str) -> str | None:
    """HLS's own words, if `text` has them, for having been built with another compiler."""
    found = _OTHER_GHC.search(text)
    return found[0] if found else None


class Inbox:
    def __init__(self) -> None:
        self.diagnostics: dict[str, list[dict[str, Any]]] = {}
        """By unquoted URI, since servers differ in what they quote."""
        self.progress: dict[str | int, str] = {}
        """The titles of those that have begun and not ended."""
        self.is_building = False
        self.mismatch: str | None = None

    def take(self, method: str, params: Any) -> object:
        """Gives the reply, for a request."""
        match method:
            case types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS:
                self.diagnostics[unquote(params["uri"])] = params["diagnostics"]
                for diagnostic in params["diagnostics"]:
                    self.mismatch = self.mismatch or ghc_mismatch(diagnostic["message"])
            case types.WINDOW_SHOW_MESSAGE:
                self.mismatch = self.mismatch or ghc_mismatch(params["message"])
            case types.PROGRESS if params["value"].get("kind") == "begin":
                self.progress[params["token"]] = params["value"].get("title", "")
            case types.PROGRESS if params["value"].get("kind") == "end":
                self.progress.pop(params["token"], None)
            case "kick/start" | "kick/done":  # not in pairs: a cancelled kick is never done
                self.is_building = method == "kick/start"
        return None
