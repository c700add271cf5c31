"""Translation with gettext. Owner-facing text passes through `_` or `ngettext` before its `{fields}` are formatted."""

import gettext

from posbasket.core.paths import RESOURCES_DIRECTORY

translations = gettext.translation("posbasket", RESOURCES_DIRECTORY / "locale", fallback=True)
_ = translations.gettext
ngettext = translations.ngettext
