"""Where DataHub's own command line keeps a server's address."""

from pathlib import Path

from core.domain.errors import MyceliumError

_REMEDY = "Run `datahub init` again, or set DATAHUB_GMS_URL."


def read_datahubenv() -> tuple[str, str] | None:
    """The URL and token in `~/.datahubenv`; None when there is no such file, or it is empty."""
    path = Path.home() / ".datahubenv"
    if not path.is_file():
        return None
    import yaml

    try:
        config = yaml.safe_load(path.read_bytes())
    except OSError as error:
        raise MyceliumError(f"~/.datahubenv cannot be read: {error.strerror}. {_REMEDY}") from None
    except yaml.YAMLError:  # its message quotes the file, which holds a token
        raise MyceliumError(f"~/.datahubenv is not valid YAML. {_REMEDY}") from None
    if config is None:
        return None
    gms = config.get("gms") if isinstance(config, dict) else None
    url = str(gms.get("server") or "").strip() if isinstance(gms, dict) else ""
    if not gms or not url.lower().startswith(("http://", "https://")):
        raise MyceliumError(f"~/.datahubenv has no http(s) address under gms.server. {_REMEDY}")
    return url, str(gms.get("token") or "").strip()
