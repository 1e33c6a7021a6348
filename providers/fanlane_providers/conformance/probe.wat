;; The calls from which wasi.py makes its probes. A text is an address and a length. Failures are passed over.
;; Addresses: 0 holds one piece of input or output, 8 a count, 16 a descriptor, 64 pointers, 65536 the buffer.
(import "wasi_snapshot_preview1" "args_get" (func $args (param i32 i32) (result i32)))
(import "wasi_snapshot_preview1" "args_sizes_get" (func $args_sizes (param i32 i32) (result i32)))
(import "wasi_snapshot_preview1" "environ_get" (func $environ (param i32 i32) (result i32)))
(import "wasi_snapshot_preview1" "environ_sizes_get" (func $environ_sizes (param i32 i32) (result i32)))
(import "wasi_snapshot_preview1" "fd_read" (func $read (param i32 i32 i32 i32) (result i32)))
(import "wasi_snapshot_preview1" "fd_write" (func $write (param i32 i32 i32 i32) (result i32)))
(import "wasi_snapshot_preview1" "path_open" (func $path_open (param i32 i32 i32 i32 i32 i64 i64 i32 i32) (result i32)))
(import "wasi_snapshot_preview1" "path_create_directory" (func $mkdir (param i32 i32 i32) (result i32)))
(import "wasi_snapshot_preview1" "path_link" (func $link (param i32 i32 i32 i32 i32 i32 i32) (result i32)))
(import "wasi_snapshot_preview1" "path_rename" (func $rename (param i32 i32 i32 i32 i32 i32) (result i32)))
(import "wasi_snapshot_preview1" "path_symlink" (func $symlink (param i32 i32 i32 i32 i32) (result i32)))
(import "wasi_snapshot_preview1" "path_unlink_file" (func $unlink (param i32 i32 i32) (result i32)))
(import "wasi_snapshot_preview1" "proc_exit" (func $exit (param i32)))
(memory (export "memory") 2)

;; Writes all of a text, or exits with status 1.
(func $say (param $to i32) (param $text i32) (param $length i32)
  (loop $rest
    (i32.store (i32.const 0) (local.get $text))
    (i32.store (i32.const 4) (local.get $length))
    (if (call $write (local.get $to) (i32.const 0) (i32.const 1) (i32.const 8)) (then (call $exit (i32.const 1))))
    (local.set $text (i32.add (local.get $text) (i32.load (i32.const 8))))
    (br_if $rest (local.tee $length (i32.sub (local.get $length) (i32.load (i32.const 8)))))))

(func $relay (param $from i32) (param $to i32)
  (loop $more
    (i64.store (i32.const 0) (i64.const 0x0001_0000_0001_0000))
    (if (call $read (local.get $from) (i32.const 0) (i32.const 1) (i32.const 8)) (then return))
    (if (i32.load (i32.const 8))
      (then (call $say (local.get $to) (i32.const 65536) (i32.load (i32.const 8))) (br $more)))))

;; Follows links. With $writes it creates or empties the file. Returns a descriptor, or -1.
(func $open (param $folder i32) (param $path i32) (param $length i32) (param $writes i32) (result i32)
  (if (call $path_open (local.get $folder) (i32.const 1) (local.get $path) (local.get $length)
        (select (i32.const 9) (i32.const 0) (local.get $writes)) (select (i64.const 64) (i64.const 2) (local.get $writes))
        (i64.const 0) (i32.const 0) (i32.const 16))
    (then (return (i32.const -1))))
  (i32.load (i32.const 16)))

(func $cat (param $folder i32) (param $path i32) (param $length i32)
  (call $relay (call $open (local.get $folder) (local.get $path) (local.get $length) (i32.const 0)) (i32.const 1)))

(func $put (param $folder i32) (param $path i32) (param $length i32) (param $text i32) (param $size i32) (local $to i32)
  (local.set $to (call $open (local.get $folder) (local.get $path) (local.get $length) (i32.const 1)))
  (if (i32.ge_s (local.get $to) (i32.const 0)) (then (call $say (local.get $to) (local.get $text) (local.get $size)))))

;; Copies the input to a file.
(func $save (param $folder i32) (param $path i32) (param $length i32)
  (call $relay (i32.const 0) (call $open (local.get $folder) (local.get $path) (local.get $length) (i32.const 1))))

;; Prints the arguments, then the variables, each with a NUL after it.
(func $given
  (drop (call $args_sizes (i32.const 16) (i32.const 20)))
  (drop (call $args (i32.const 64) (i32.const 65536)))
  (call $say (i32.const 1) (i32.const 65536) (i32.load (i32.const 20)))
  (drop (call $environ_sizes (i32.const 16) (i32.const 20)))
  (drop (call $environ (i32.const 64) (i32.const 65536)))
  (call $say (i32.const 1) (i32.const 65536) (i32.load (i32.const 20))))

;; Takes and touches more memory, or exits with status 2.
(func $hold (param $pages i32)
  (if (i32.lt_s (memory.grow (local.get $pages)) (i32.const 0)) (then (call $exit (i32.const 2))))
  (memory.fill (i32.const 131072) (i32.const 1) (i32.shl (local.get $pages) (i32.const 16))))

(func $spin (loop $ever (br $ever)))
