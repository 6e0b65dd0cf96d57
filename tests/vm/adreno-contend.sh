#!/bin/sh
# adreno-contend [PRIORITY]: a Vulkan game, a compositor that preempts it, and compute work of that
# priority; 16 is the LPAC queue.
a-game api=5 context=8 us=3000 rate=2 depth=4 jobs=20 sync=2000 jobs=20 marker jobs=20 marker finish marker &
a-compositor api=1 context=1 us=400 rate=30 depth=1 pause=2000 jobs=50 finish &
a-inference api=2 context="${1:-12}" us=1100 rate=9 depth=3 jobs=40 finish &
wait
