# The agent for a sandbox that may have no Python. It is process 1, and needs the perl binary and no module.
# Its input and output are the wire of wire.py. It has no SET_UP, as the OCI runtime builds the sandbox.
# usage: perl agent.pl SETSID PRCTL SYNC [PORT...], with the numbers of those system calls

my ($DATA, $TAKEN, $UNWANTED, $BEAT, $RUN, $SIGNAL, $RESIZE, $CONNECT, $MEASURE, $END) = 0 .. 9;
my ($HELLO, $ANSWER, $FAILURE, $EXITED, $ACCEPTED) = 14 .. 18;
my ($PIECE, $WINDOW, $MOST_CONNECTIONS, $FIRST_OF_GUEST) = (1 << 16, 1 << 18, 256, 1 << 31);
my ($F_SETFL, $O_NONBLOCK, $O_RDWR_NOCTTY, $EINTR, $EAGAIN, $ENOENT, $PR_SET_DUMPABLE) = (4, 2048, 258, 4, 11, 2, 4);
my ($TIOCSCTTY, $TIOCSPGRP, $TIOCSWINSZ, $TIOCGPTN, $TIOCSPTLCK) = (0x540E, 0x5410, 0x5414, 0x80045430, 0x40045431);
my ($SETSID, $PRCTL, $SYNC, @ports) = map { $_ + 0 } @ARGV;
my (%source, %room, %sink, %waiting, %finished, %program, %terminal, %listener);
my ($unread, $connections) = ('', $FIRST_OF_GUEST);

sub tell_host {
    my ($kind, $number, $body) = @_;
    my $frame = pack 'C V V/a', $kind, $number, $body;
    while (length $frame) {
        my $written = syswrite STDOUT, $frame;
        defined $written ? substr $frame, 0, $written, '' : $! == $EINTR || $! == $EAGAIN || exit;
    }
}

sub slurp { local $/; open my $file, '<', shift or return ''; scalar <$file> }
sub loopback { pack 'S n C4 x8', 2, shift, 127, 0, 0, 1 }
sub tcp { socket my $made, 2, 1, 0 or die "$!\n"; setsockopt $made, 6, 1, 1; $made }
sub send_from { my ($n, $file) = @_; fcntl $file, $F_SETFL, $O_NONBLOCK; ($source{$n}, $room{$n}) = ($file, $WINDOW) }
sub deliver_to { my ($n, $file) = @_; fcntl $file, $F_SETFL, $O_NONBLOCK; ($sink{$n}, $waiting{$n}) = ($file, '') }
sub join_both { send_from @_; deliver_to @_ }
sub close_source { delete $_->{ $_[0] } for \%source, \%room }
sub close_sink { shutdown $sink{ $_[0] }, 1; delete $_->{ $_[0] } for \%sink, \%waiting, \%finished }
sub pid_of { grep { $program{$_} == $_[0] } keys %program }
sub resize { ioctl $_[0], $TIOCSWINSZ, my $size = pack 'S4', $_[1], $_[2] }

sub pass_on {
    my $n = shift;
    my $read = sysread $source{$n}, my $data, $room{$n} < $PIECE ? $room{$n} : $PIECE;
    return if !defined $read && ($! == $EAGAIN || $! == $EINTR);
    tell_host $DATA, $n, $read ? $data : '';
    $read ? $room{$n} -= $read : close_source $n;
}

sub deliver {
    my $n = shift;
    if (length $waiting{$n}) {
        my $written = syswrite $sink{$n}, $waiting{$n};
        return if !defined $written && ($! == $EAGAIN || $! == $EINTR);
        defined $written or tell_host($UNWANTED, $n), return close_sink $n;
        substr $waiting{$n}, 0, $written, '';
        tell_host $TAKEN, $n, pack 'N', $written;
    }
    close_sink $n if $finished{$n} && !length $waiting{$n};
}

sub run {
    my ($n, $rows, $columns, $workdir, $count, @words) = @_;
    my @argv = splice @words, 0, $count;
    my ($in, $out, $errors);
    if ($rows ne '') {
        sysopen my $master, '/dev/ptmx', $O_RDWR_NOCTTY or die "$!\n";
        ioctl $master, $TIOCSPTLCK, my $unlocked = pack 'i', 0;
        ioctl $master, $TIOCGPTN, my $index = pack 'i', 0;
        sysopen $in, '/dev/pts/' . unpack('i', $index), $O_RDWR_NOCTTY or die "$!\n";
        resize $master, $rows, $columns;
        join_both $n, $terminal{$n} = $master;
        $out = $errors = $in;
    } else {
        pipe $in, my $to and pipe my $from, $out and pipe my $from_errors, $errors or die "$!\n";
        deliver_to $n, $to;
        send_from $n, $from;
        send_from $n + 1, $from_errors;
    }
    my $pid = fork // die "$!\n";
    $program{$pid} = $n, return $pid if $pid;
    syscall $SETSID;
    open STDIN, '<&', $in and open STDOUT, '>&', $out and open STDERR, '>&', $errors or exit 126;
    if ($rows ne '') {
        ioctl STDIN, $TIOCSCTTY, 0;
        # gVisor does not put the group in the foreground by itself, and Ctrl-C would reach nobody.
        local $SIG{TTOU} = 'IGNORE';
        ioctl STDIN, $TIOCSPGRP, my $group = pack 'i', $$;
    }
    @SIG{qw(PIPE CHLD)} = ();
    umask 022;
    %ENV = (@words, PWD => $workdir);
    chdir $workdir or print(STDERR "$workdir: $!\n"), exit 126;
    exec { $argv[0] } @argv;
    my $status = $! == $ENOENT ? 127 : 126;
    print STDERR "$argv[0]: $!\n";
    exit $status;
}

# Threads, CPU ticks, KiB in the processes, and KiB of anonymous and shared memory that the kernel has given out.
sub measure {
    my ($threads, $ticks, $resident, $given) = (0, 0, 0, 0);
    opendir my $proc, '/proc';
    for my $pid (grep /^\d+$/, readdir $proc) {
        my @fields = split ' ', slurp("/proc/$pid/stat") =~ s/.*\)//sr;
        $ticks += $_ for @fields[11 .. 14];
        $threads += $fields[17], $resident += $fields[21] * 4 if $pid != $$;
    }
    $given += $_ for slurp('/proc/meminfo') =~ /^(?:AnonPages|Shmem): +(\d+)/mg;
    "$threads $ticks $resident $given";
}

my %obey = (
    $RUN     => \&run,
    $SIGNAL  => sub { my (undef, $n, $signal) = @_; kill $signal, pid_of $n },
    # gVisor sends no signal for a new size.
    $RESIZE  => sub { my (undef, $n, @size) = @_; resize($terminal{$n}, @size), kill '-WINCH', pid_of $n if $terminal{$n} },
    $CONNECT => sub { my ($n, $port, $made) = (@_, tcp); connect $made, loopback $port or die "$!\n"; join_both $n, $made; 0 },
    $MEASURE => \&measure,
    # A VM may still hold what its programs wrote.
    $END => sub { kill 9, -1 if $$ == 1; syscall $SYNC },
);

sub hear {
    my ($kind, $n, $body) = @_;
    if ($kind == $DATA) {
        return unless $sink{$n};
        length $body ? $waiting{$n} .= $body : ($finished{$n} = 1);
        deliver $n;
    } elsif ($kind == $TAKEN) {
        $room{$n} += unpack 'N', $body if $source{$n};
    } elsif ($kind == $UNWANTED) {
        close_source $n;
    } elsif ($kind != $BEAT) {
        my $answer = eval { $obey{$kind}->($n, unpack '(Z*)*', $body) };
        tell_host $@ ? ($FAILURE, $n, $@) : ($ANSWER, $n, $answer);
    }
}

sub reap {
    while ((my $pid = waitpid -1, 1) > 0) {
        my $n = delete $program{$pid} or next;
        delete $terminal{$n};
        tell_host $EXITED, $n, $? & 127 ? 128 + ($? & 127) : $? >> 8;
    }
}

sub has_room_to_connect {
    my %open = (%source, %sink);
    $MOST_CONNECTIONS > grep { $_ > $FIRST_OF_GUEST } keys %open;
}

$0 = 'init';
syscall $PRCTL, $PR_SET_DUMPABLE, 0, 0, 0, 0;
pipe my $woken, my $wake;
fcntl $wake, $F_SETFL, $O_NONBLOCK;
@SIG{qw(PIPE CHLD)} = ('IGNORE', sub { syswrite $wake, '.' });
for my $port (@ports) {
    my $made = $listener{$port} = tcp;
    bind $made, loopback $port and listen $made, 1024 or die "cannot listen on port $port: $!\n";
    fcntl $made, $F_SETFL, $O_NONBLOCK;
}
tell_host $HELLO, 0, slurp('/proc/sys/kernel/random/boot_id') . "\0" . slurp('/proc/self/status');

for (;;) {
    my ($readable, $writable) = ('', '');
    my @reading = (\*STDIN, $woken, @source{ grep $room{$_}, keys %source });
    vec($readable, fileno $_, 1) = 1 for @reading, has_room_to_connect() ? values %listener : ();
    vec($writable, fileno $sink{$_}, 1) = 1 for grep length $waiting{$_}, keys %sink;
    # Perl runs a signal's handler late, so one that comes just before this call does not end it.
    my $ready = select $readable, $writable, undef, 0.5;
    reap;
    next if $ready <= 0;
    sysread $woken, my $dots, 4096 if vec $readable, fileno $woken, 1;
    pass_on $_ for grep { $room{$_} && vec $readable, fileno $source{$_}, 1 } keys %source;
    deliver $_ for grep { vec $writable, fileno $sink{$_}, 1 } keys %sink;
    for my $port (grep { vec $readable, fileno $listener{$_}, 1 } keys %listener) {
        accept my $made, $listener{$port} or next;
        join_both ++$connections, $made;
        tell_host $ACCEPTED, $connections, $port;
    }
    next unless vec $readable, 0, 1;
    (sysread(STDIN, $unread, $WINDOW, length $unread) // next) or exit;
    while (length($unread) >= 9 && length($unread) >= 9 + (my $size = unpack 'x5 V', $unread)) {
        hear unpack 'C V V/a', substr $unread, 0, 9 + $size, '';
    }
}
