# shellcheck shell=sh
# What the real kgsl does that a simple model would not, as each source sees it.
tracing=/sys/kernel/tracing

# under_each_source NAME SCRIPT: two runs, each seen by one of the BPF sources and by one other.
under_each_source() {
	observe "$1" bpf '' "gpusnoop record --source ftrace -o $1-ftrace.gsnoop -- sh -c '$2'"
	echo 'kgsl:*' >$tracing/set_event
	observe "$1" bpf-tracefs '' "$2"
	echo >$tracing/set_event
	cat $tracing/trace >"$1.txt"
	echo >$tracing/trace
}
echo 1 >$tracing/options/record-tgid

load_adreno newest hwsched=1 hardware_fences=1 model=Adreno840v2
under_each_source endings 'a-game context=8 us=5000 depth=9 jobs=1 fault jobs=2 finish
	a-compositor context=8 jobs=1 forgiven jobs=1 finish
	a-inference context=8 us=5000 jobs=1 finish jobs=2; sleep 0.05'
under_each_source fences 'a-compositor context=1 us=3000 jobs=20 finish &
	a-game context=8 us=500 depth=9 jobs=1 finish sync=12000 jobs=2 finish sync=12000 jobs=2 finish; wait'
under_each_source clock 'a-game context=8 us=10000 jobs=1 sleep=4000 clock=902000000 finish sleep=20000'
aux='a-game context=8 us=2000 jobs=1 signal finish jobs=1 bind finish jobs=1 signal finish bind finish'
under_each_source aux1 "$aux"
observe open-bind bpf '' 'a-game context=8 jobs=1 bind finish sleep=300000 & sleep 0.1'
sleep 0.3
echo -5000 >/sys/module/standin/parameters/stamps_ahead_us
under_each_source skew 'a-game context=8 us=3000 depth=4 jobs=20 finish'

load_adreno newest
under_each_source aux0 "$aux"
load_adreno oldest worker_delay_us=4000
# After each report, the higher priority comes second and is reported first.
second=$(for _ in 1 2 3 4 5 6; do printf 'sleep=1500 jobs=1 finish '; done)
under_each_source preemptors "a-game context=8 us=20000 jobs=3 finish &
	a-inference context=4 us=600 depth=1 jobs=8 finish &
	a-compositor context=1 us=400 $second; wait"
