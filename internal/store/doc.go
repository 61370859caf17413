// Package store keeps records (id, vector, metadata) in a folder, as a small log-structured merge tree.
//
// A small batch is appended to the log, whose rows are also held in memory. A large batch, a full log
// and a merge of segments each become a new segment, which never changes and has its own index.
// Replacing or deleting a record marks its row dead. Readers pin a [View]: the segments, oldest first,
// and then the log's rows. Rows stay in the order in which they were committed.
//
// # Format version 1
//
// Numbers are little-endian, and checksums are CRC-32C. A token is a random 64-bit number, which is
// written as 16 hexadecimal digits in the name of its file.
//
//	manifest     which of the other files are the store; replaced atomically
//	TOKEN.log    the commits since the last segment was added
//	TOKEN.seg    a segment
//	TOKEN.idx    the segment's token, u64, and then what the Deriver wrote for it
//	flymem.lock  empty; locked by the one process that writes
//
// The manifest is a file of package format, of kind "store", and its version is that of the whole
// folder. It has one JSON section (see type manifest), and then for each segment a section of u64
// words in which bit row%64 of word row/64 is set if that row is dead.
//
// A segment is mapped, and each piece of it is checked when it is read:
//
//	vectors  rows × dim float32, then zeros up to a multiple of 64 bytes
//	buckets  (rows/9 + 1) × 64 bytes: a hash table from each id to its last row
//	entries  rows × 32 bytes
//	heap     blobs: metadata, and ids of more than 16 bytes
//	footer   token u64 | rows u64 | dim u64 | size of the heap u64 | checksum u32
//
//	bucket   12 tags u8 | 12 rows u32 | checksum u32, continued from the bucket's number
//	entry    checksum u32 of the rest, continued from the row's number | checksum of the vector u32 |
//	         length of the id u16 | place of the metadata u48 | the id, or its place u64, in 16 bytes
//	blob     checksum u32 of the rest | length u32 | that many bytes
//
// A place is 1 + a blob's offset in the heap, or 0 for none. An id is in the first slot, from the start
// of its bucket on, that was free; a free slot has tag 0. See hashID for an id's bucket and tag.
//
// The log is a sequence of frames. Each is one write and one fsync, so only the last can be torn.
// Below, n is an unsigned varint, z a signed one, and text is n and then that many bytes.
//
//	frame    the log's token u64 | length u64 | checksum u32 of the batches, continued from the
//	         frame's offset | batches, of that length
//	batch    commit n | next automatic id n | dim n | recipe text, JSON or empty if unchanged |
//	         checkpoint text, empty if unchanged | n × row | n × delete
//	row      id text | metadata text | dim × float32
//	delete   id text | how many of the batch's rows came before it n
//
// Metadata is a sequence of fields, sorted by name. A field is its name, a text, and then one of
//
//	's' text    'b' n, 0 or 1    'i' z    'f' the bits of a float64 n    'l' n × text
//	't' Unix seconds z | nanoseconds n | seconds east of UTC z
//
// Where the recipe scales columns, rows hold the scaled values. If that rounded any, a last field named
// by the byte 0xff has a text of dim × z: what to add to the bits of each value once it is scaled back.
//
// # After a crash
//
// Files are synced before the manifest names them, and removed only once it no longer does; the next
// writer removes any that it does not name. The whole log is replayed at every opening. The manifest
// may show some of its rows' victims as dead already, which does no harm. A bad frame is dropped as
// torn only if it is beyond the length that the manifest records and no good frame follows it.
package store
