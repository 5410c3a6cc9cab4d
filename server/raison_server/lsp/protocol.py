"""The parts of the base protocol and the lifecycle that pygls leaves out. Every request gets a response."""

import enum
import logging
import re
from typing import IO, Any

import cattrs
from lsprotocol import types
from pygls.protocol import JsonRPCNotification, JsonRPCRequestMessage, LanguageServerProtocol, default_converter

from raison_symbols.patterns import lazy

logger = logging.getLogger("raison")

_CODES = types.ErrorCodes
_LENGTH = lazy(rb"content-length:\s*(\d+)\s*", re.IGNORECASE)


class Input:
    """Headers follow HTTP's rules on letter case and spacing, but pygls knows only one spelling."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._stream = stream
        self.read = stream.read

    def readline(self) -> bytes:
        line = self._stream.readline()
        return b"Content-Length: %s\r\n" % found[1] if (found := _LENGTH.fullmatch(line)) else line


def converter() -> cattrs.Converter:
    """A newer client may send a value that an enumeration lacks, and that must fail nothing."""

    def member(value: Any, kind: type[enum.Enum]) -> Any:
        return next((each for each in kind if each.value == value), value)

    made: cattrs.Converter = default_converter()  # type: ignore[no-untyped-call]
    for kind in vars(types).values():
        if isinstance(kind, enum.EnumType):
            made.register_structure_hook(kind, member)
    return made


class Protocol(LanguageServerProtocol):
    def structure_message(self, data: dict[str, Any]) -> Any:
        """pygls calls this for each object at any depth, and drops the message if it fails. So that waits."""
        return data

    def handle_message(self, message: Any) -> None:
        data = message if isinstance(message, dict) else {}
        number, method = data.get("id"), data.get("method")
        known = number if type(number) in (int, str) else None
        if method is None and ("result" in data or "error" in data):
            self._take_response(data)
        elif data.get("jsonrpc") != self.VERSION or not isinstance(method, str) or ("id" in data and known is None):
            self.refuse(known, _CODES.InvalidRequest, "This is not a JSON-RPC 2.0 request or notification.")
        elif refusal := self._refusal(method):
            if known is not None:
                self.refuse(known, *refusal)
        else:
            self._take_call({"params": None} | data, method, known)

    def _refusal(self, method: str) -> tuple[types.ErrorCodes, str] | None:
        if method == types.EXIT:
            return None
        if self._shutdown:
            return _CODES.InvalidRequest, "The server has shut down. Send `exit`, and start another."
        if self._workspace is None and method != types.INITIALIZE:
            return _CODES.ServerNotInitialized, "Send `initialize` first."
        if self._workspace is not None and method == types.INITIALIZE:
            return _CODES.InvalidRequest, "The server is initialized already."
        if method not in (*self.fm.features, *self.fm.builtin_features, types.CANCEL_REQUEST):
            return _CODES.MethodNotFound, f"Raison has no method {method}."
        return None

    def _take_call(self, data: dict[str, Any], method: str, number: int | str | None) -> None:
        plain = JsonRPCNotification if number is None else JsonRPCRequestMessage
        try:
            message = self._converter.structure(data, self.get_message_type(method) or plain)
        except Exception as error:
            said = f"The parameters of {method} do not follow the protocol: {'; '.join(cattrs.transform_error(error))}."
            if number is None:
                logger.warning("%s", said)
            else:
                self.refuse(number, _CODES.InvalidParams, said)
            return
        if number is not None and not hasattr(message, "id"):
            self.refuse(number, _CODES.InvalidRequest, f"{method} is a notification. Send it without an id.")
        else:
            super().handle_message(message)

    def _take_response(self, data: dict[str, Any]) -> None:
        try:
            message = super().structure_message(data)
        except Exception:
            # Whoever waits for it hears of a failure.
            error = types.ResponseError(_CODES.InternalError.value, "The editor's response could not be read.")
            self._handle_response(str(data.get("id")), None, error)
        else:
            super().handle_message(message)

    def refuse(self, number: int | str | None, code: types.ErrorCodes, message: str) -> None:
        """An id that cannot be told is null, never left out."""
        self._send_data({"jsonrpc": self.VERSION, "id": number, "error": {"code": code.value, "message": message}})
