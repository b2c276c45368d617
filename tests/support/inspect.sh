#!/bin/sh
# Opens ./inspect.html in Chromium, with no network, and prints the text of its <output>.
HOME=$PWD TMPDIR=$PWD chromium --headless --no-sandbox --disable-gpu --disable-background-networking \
  --host-resolver-rules='MAP * ~NOTFOUND' --user-data-dir=profile --allow-file-access-from-files \
  --dump-dom "file://$PWD/inspect.html" | sed -n 's/.*<output>\(.*\)<.output>.*/\1/p'
