# shellcheck shell=sh
# A GPU reset under running counters, for both things that hardware might then do with a dump.
for completes in Y N; do
	echo "$completes" >/sys/module/mali_model/parameters/dead_sample_completes
	observe "reset$completes" bpf default 'inference -n 20 -u 1000 -q 1; sleep 0.01
		game -n 1 -H 0; sleep 1.2; compositor -n 20 -u 1000 -q 1; sleep 0.01'
done
