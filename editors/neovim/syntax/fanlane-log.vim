" A lane's transcript. The first characters of a line say what it is.
if exists('b:current_syntax')
  finish
endif
let b:current_syntax = 'fanlane-log'

syntax match FanlaneTitle /^>.*/
syntax match FanlaneWorking /^\* .*/
syntax match FanlaneBlocked /^! .*/
syntax match FanlaneMuted /^  [~|] .*/
syntax match FanlaneDone /^= done.*/
syntax match FanlaneFailed /^= stopped.*/
