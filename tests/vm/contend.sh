#!/bin/sh
# contend [SCALE]: three processes fight over both slots, with long, short and middling jobs.
scale=${1:-1}
game -n $((150 * scale)) -u 3000 -j 30 -r 2 -s 10 -q 3 &
compositor -n $((100 * scale)) -u 400 -j 30 -r 30 -s 001 -q 1 -p 800 -t RenderThread &
inference -n $((120 * scale)) -u 1100 -j 30 -r 9 -s 110 -q 2 &
wait
