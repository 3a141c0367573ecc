# The wire protocols need no library, so this is part of pgas_bootstrap and no module.
