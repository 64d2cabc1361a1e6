"""The explorer's HTTP routes."""

import json
import mimetypes
import os
import socket
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any, Literal
from urllib.parse import quote

import platformdirs
import uvicorn
from pydantic import BaseModel, ValidationError
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from drumvae import files
from drumvae.errors import ArgumentError, DrumVAEError
from drumvae.explorer import guard, pads
from drumvae.explorer.desk import Desk
from drumvae.explorer.folder import Folder
from drumvae.explorer.session import Id, Session, Setup
from drumvae.explorer.takes import Take
from drumvae.pipeline import DrumVAE

MAX_UPLOAD_MB, _MAX_JSON_MB = 32, 1


class _Point(BaseModel):
    at: tuple[float, float]


class _Choice(BaseModel):
    id: Id


class _Edit(_Choice):
    controls: dict[Literal["pitch", "decay_s", "brightness", "punch"], float | str]


class _More(_Choice):
    amount: float


class _Sample(BaseModel):
    number: int


class _Upload(BaseModel):
    name: str
    content: bytes


class _Nothing(BaseModel):
    pass


class _Api:
    """One method for each route. It returns a `Take`, a response, or something fit for JSON."""

    def __init__(self, vae: DrumVAE, folder: Path | None, store: Path) -> None:
        self.desk, self.session = Desk(vae), Session(store)
        self.folder = Folder(folder, self.desk.place) if folder else None

    def routes(self) -> list[Route]:
        table: list[tuple[str, str, type[BaseModel], Callable[[Any], Any]]] = [
            ("GET", "model", _Nothing, self.model),
            ("POST", "point", _Point, lambda wish: self.desk.at(wish.at)),
            ("POST", "upload", _Upload, lambda wish: self.desk.upload(wish.name, wish.content)),
            ("POST", "edit", _Edit, self.edit),
            ("POST", "more", _More, self.more),
            ("GET", "sounds/{id}", _Choice, lambda wish: self.session.take(wish.id)),
            ("POST", "history", _Choice, lambda wish: {"count": self.session.keep(wish.id)}),
            ("GET", "session", _Nothing, self.restore),
            ("PATCH", "session", Setup, self.change),
            ("POST", "kit", _Nothing, self.new_kit),
            ("GET", "kit.zip", _Nothing, self.download_kit),
        ]
        if folder := self.folder:
            table += [
                ("GET", "folder/{number:int}", _Sample, lambda wish: folder.progress(wish.number)),
                ("GET", "samples/{number:int}", _Sample, self.sample),
            ]
        return [
            Route(f"/api/{path}", self._endpoint(kind, answer), methods=[method])
            for method, path, kind, answer in table
        ]

    def model(self, _: _Nothing) -> dict[str, Any]:
        folder = self.folder and self.folder.path.name
        return self.desk.describe() | {"folder": folder, "max_upload_mb": MAX_UPLOAD_MB}

    def edit(self, wish: _Edit) -> Take:
        return self.desk.edit(self.session.take(wish.id), wish.model_dump()["controls"])

    def more(self, wish: _More) -> list[dict[str, Any]]:
        takes = self.desk.more(self.session.take(wish.id), wish.amount)
        return [self.session.hold(take).card for take in takes]

    def sample(self, wish: _Sample) -> Take:
        assert self.folder
        sound, dot = self.folder.sample(wish.number)
        return self.desk.take(sound, dot["name"], dot, own=True)

    def restore(self, _: _Nothing) -> dict[str, Any]:
        loop = self.session.state().loop.model_dump()
        return {
            "history": self.session.history(),
            "pads": pads.describe(self.session),
            "loop": loop,
        }

    def change(self, setup: Setup) -> dict[str, Any]:
        self.session.change(setup)
        return {"pads": pads.describe(self.session)} if setup.pads else {}

    def new_kit(self, _: _Nothing) -> dict[str, Any]:
        pads.renew(self.desk, self.session)
        return {"pads": pads.describe(self.session)}

    def download_kit(self, _: _Nothing) -> Response:
        return _attachment(pads.archive(self.session), f"{pads.KIT_NAME}.zip", "application/zip")

    def _endpoint(self, kind: type[BaseModel], answer: Callable[[Any], Any]) -> Callable[..., Any]:
        async def endpoint(request: Request) -> Response:
            if self.folder and "/folder/" not in request.url.path:
                self.folder.give_way()
            result = await run_in_threadpool(answer, await _wish(request, kind))
            if isinstance(result, Take):
                card = self.session.hold(result).card
                result = _attachment(result.wav, card["file_name"], "audio/wav")
                # Sent with the audio, so that a click costs one request.
                result.headers["x-card"] = json.dumps(card)
            if isinstance(result, Response):
                return result
            # Escaped to ASCII, which holds even a file name that is not valid Unicode.
            return Response(json.dumps(result), media_type="application/json")

        return endpoint


def create_app(vae: DrumVAE, folder: Path | None = None) -> Starlette:
    """The explorer as an ASGI application.

    The history and the kit are kept in the user's data folder, or in ``$DRUMVAE_DATA``.

    Parameters
    ----------
    vae
        A trained pipeline.
    folder
        Samples to place on the map. Nothing in it is changed.
    """
    root = os.environ.get("DRUMVAE_DATA") or platformdirs.user_data_dir("drumvae")
    api = _Api(vae, folder, Path(root, "explorer", files.safe_name(vae.name)).expanduser())

    @asynccontextmanager
    async def lifespan(_: Starlette) -> AsyncIterator[None]:
        if api.folder:
            api.folder.start()
        yield
        if api.folder:
            api.folder.stop()

    mimetypes.add_type("text/javascript", ".js")  # Windows' registry may say text/plain
    static = StaticFiles(directory=Path(__file__).with_name("static"), html=True)
    return Starlette(
        routes=[*api.routes(), Mount("/", static)],
        middleware=[Middleware(guard.OwnPageOnly)],
        exception_handlers={DrumVAEError: _refusal},
        lifespan=lifespan,
    )


def serve(app: Starlette, listener: socket.socket) -> None:
    """Answer on a listening socket until interrupted."""
    # Connections inherit this. Without it, a reply's end can wait 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    config = uvicorn.Config(app, log_level="warning", ws="none", timeout_graceful_shutdown=2)
    uvicorn.Server(config).run([listener])


async def _wish(request: Request, kind: type[BaseModel]) -> BaseModel:
    """What a request asks for, from its path or its body."""
    body = await guard.read_body(request, MAX_UPLOAD_MB if kind is _Upload else _MAX_JSON_MB)
    try:
        if kind is _Upload:
            return _Upload(name=request.query_params.get("name", "")[:255], content=body)
        return kind.model_validate_json(body) if body else kind(**request.path_params)
    except ValidationError as error:
        fault = error.errors()[0]
        place = ".".join(map(str, fault["loc"])) or "body"
        raise ArgumentError(f"The request's {place} is wrong: {fault['msg']}.") from error


def _attachment(content: bytes, name: str, media_type: str) -> Response:
    disposition = f"attachment; filename*=utf-8''{quote(name)}"
    return Response(content, media_type=media_type, headers={"content-disposition": disposition})


def _refusal(_: Request, error: Exception) -> Response:
    return PlainTextResponse(str(error).encode(errors="replace"), 400)
