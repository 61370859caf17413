#include <stdint.h>

enum { KIND_NONE, KIND_INT, KIND_REAL, KIND_TEXT, KIND_ARRAY, KIND_OBJECT };
enum { MAX_VALUES = 16, DTYPE_SIZE = 8 };

// A value is one argument or result. The data of an argument are borrowed until the call has
// ended. Those of a result come from calloc, and belong to the receiver.
typedef struct {
	int kind;
	int64_t number; // an int, or the handle of an object
	double real;
	void *data;
	int64_t size; // in bytes
	int dimensions;
	int64_t shape[2];
	char dtype[DTYPE_SIZE]; // of a result, as NumPy spells it
} value;

// A reply holds the results of a call or, if it failed, the arguments of flymem._errors.exception.
typedef struct {
	int failed, count;
	value values[MAX_VALUES];
} reply;
