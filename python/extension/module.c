//go:build python

// The module flymem._core. It turns Python's objects into values and back, and knows no operation.
// Go is only entered without the GIL, and never calls Python.

#define Py_LIMITED_API 0x030B0000
#include <Python.h>

#include "_cgo_export.h"

static const char capsule_name[] = "flymem object";
static PyObject *ndarray, *exception, *block_type;

// Go's threads do not survive a fork, so a child must never enter Go.
static int forked;

#ifndef _WIN32
#include <pthread.h>
static void note_fork(void) { forked = 1; }
#endif

// A block owns the memory of an array that Go has filled.
typedef struct {
	PyObject_HEAD
	void *data;
	Py_ssize_t size;
} block;

static int block_lend(PyObject *self, Py_buffer *view, int flags) {
	return PyBuffer_FillInfo(view, self, ((block *)self)->data, ((block *)self)->size, 0, flags);
}

static void block_free(PyObject *self) {
	free(((block *)self)->data);
	PyObject_Free(self);
	Py_DECREF(block_type);
}

static PyType_Slot block_slots[] = {{Py_bf_getbuffer, block_lend}, {Py_tp_dealloc, block_free}, {0}};
static PyType_Spec block_spec = {"flymem._core.Block", sizeof(block), 0, Py_TPFLAGS_DISALLOW_INSTANTIATION, block_slots};

static void release(uintptr_t handle) {
	if (forked) return;
	Py_BEGIN_ALLOW_THREADS
	flymemRelease(handle);
	Py_END_ALLOW_THREADS
}

static void capsule_free(PyObject *capsule) { release((uintptr_t)PyCapsule_GetPointer(capsule, capsule_name)); }

// borrow describes an argument. An array stays locked in view.
static int borrow(PyObject *object, value *v, Py_buffer *view) {
	*v = (value){KIND_NONE};
	if (object == Py_None) return 0;
	if (PyLong_Check(object)) {
		*v = (value){KIND_INT, .number = PyLong_AsLongLong(object)};
	} else if (PyFloat_Check(object)) {
		*v = (value){KIND_REAL, .real = PyFloat_AsDouble(object)};
	} else if (PyUnicode_Check(object)) {
		Py_ssize_t size = 0;
		const char *text = PyUnicode_AsUTF8AndSize(object, &size);
		*v = (value){KIND_TEXT, .data = (void *)text, .size = size};
	} else if (PyCapsule_CheckExact(object)) {
		*v = (value){KIND_OBJECT, .number = (uintptr_t)PyCapsule_GetPointer(object, capsule_name)};
	} else if (PyObject_GetBuffer(object, view, PyBUF_ND) == 0) {
		*v = (value){KIND_ARRAY, .data = view->buf, .size = view->len, .dimensions = view->ndim};
		v->shape[0] = view->ndim > 0 ? view->shape[0] : 1;
	}
	return PyErr_Occurred() ? -1 : 0;
}

static void discard(value *v) {
	free(v->data);
	if (v->kind == KIND_OBJECT) release(v->number);
}

// adopt makes an object of a result, and frees whatever of it the object does not take over.
static PyObject *adopt(value *v) {
	PyObject *object = NULL;
	switch (v->kind) {
	case KIND_INT:
		return PyLong_FromLongLong(v->number);
	case KIND_REAL:
		return PyFloat_FromDouble(v->real);
	case KIND_TEXT:
		object = PyUnicode_DecodeUTF8(v->data, v->size, "replace");
		break;
	case KIND_OBJECT:
		if ((object = PyCapsule_New((void *)(uintptr_t)v->number, capsule_name, capsule_free))) return object;
		break;
	case KIND_ARRAY: {
		block *owner = PyObject_New(block, (PyTypeObject *)block_type);
		if (!owner) break;
		owner->data = v->data, owner->size = v->size;
		long long rows = v->shape[0], columns = v->shape[1];
		if (v->dimensions == 1) return PyObject_CallFunction(ndarray, "LsN", rows, v->dtype, owner);
		return PyObject_CallFunction(ndarray, "(LL)sN", rows, columns, v->dtype, owner);
	}
	default:
		return Py_NewRef(Py_None);
	}
	discard(v);
	return object;
}

// deliver returns the results as a tuple, or raises the error.
static PyObject *deliver(reply *r) {
	PyObject *results = PyTuple_New(r->count);
	for (int i = 0; i < r->count; i++) {
		PyObject *item = NULL;
		if (results) item = adopt(&r->values[i]);
		else discard(&r->values[i]);
		if (item) PyTuple_SetItem(results, i, item);
		else Py_CLEAR(results);
	}
	if (!results || !r->failed) return results;
	PyObject *error = PyObject_CallObject(exception, results);
	if (error) PyErr_SetObject((PyObject *)Py_TYPE(error), error);
	Py_XDECREF(error);
	Py_DECREF(results);
	return NULL;
}

static int run_here(value *values, int count, reply *r) {
	Py_BEGIN_ALLOW_THREADS
	flymemRun(values, count, r);
	Py_END_ALLOW_THREADS
	return 0;
}

// run_aside leaves the work to a goroutine, so that this thread can run Python's signal handlers.
// If one raises, the work is cancelled, and waited for, as it still has the arguments.
static int run_aside(value *values, int count, reply *r) {
	PyThreadState *state = PyEval_SaveThread();
	uintptr_t job = flymemStart(values, count);
	int status = 0;
	while (status == 0 && !flymemWait(job, r)) {
		PyEval_RestoreThread(state);
		status = PyErr_CheckSignals();
		state = PyEval_SaveThread();
	}
	if (status != 0) flymemCancel(job, r);
	PyEval_RestoreThread(state);
	for (int i = 0; status != 0 && i < r->count; i++) discard(&r->values[i]);
	return status;
}

static PyObject *invoke(PyObject *const *args, Py_ssize_t count, int (*run)(value *, int, reply *)) {
	if (forked) {
		return PyErr_Format(PyExc_RuntimeError,
			"flymem cannot run in a process that was forked after its parent had used it; "
			"start workers with multiprocessing.get_context(\"spawn\"), or use threads");
	}
	if (count > MAX_VALUES) return PyErr_Format(PyExc_TypeError, "too many arguments");
	value values[MAX_VALUES];
	Py_buffer views[MAX_VALUES];
	reply r;
	int taken = 0, status = 0;
	for (; taken < count && status == 0; taken++) status = borrow(args[taken], &values[taken], &views[taken]);
	if (status == 0) status = run(values, count, &r);
	while (taken--) {
		if (values[taken].kind == KIND_ARRAY) PyBuffer_Release(&views[taken]);
	}
	return status == 0 ? deliver(&r) : NULL;
}

static PyObject *call(PyObject *self, PyObject *const *args, Py_ssize_t count) { return invoke(args, count, run_aside); }
static PyObject *call_brief(PyObject *self, PyObject *const *args, Py_ssize_t count) { return invoke(args, count, run_here); }

static PyMethodDef methods[] = {
	{"call", (PyCFunction)call, METH_FASTCALL, "Runs an operation that Ctrl-C can interrupt."},
	{"call_brief", (PyCFunction)call_brief, METH_FASTCALL, "Runs an operation on this thread."},
	{0},
};
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "flymem._core", NULL, -1, methods};

static PyObject *import_from(const char *module_name, const char *name) {
	PyObject *module = PyImport_ImportModule(module_name);
	PyObject *object = module ? PyObject_GetAttrString(module, name) : NULL;
	Py_XDECREF(module);
	return object;
}

PyMODINIT_FUNC PyInit__core(void) {
#ifndef _WIN32
	if (pthread_atfork(NULL, NULL, note_fork) != 0) return PyErr_NoMemory();
#endif
	if (!(ndarray = import_from("numpy", "ndarray")) || !(exception = import_from("flymem._errors", "exception")) ||
		!(block_type = PyType_FromSpec(&block_spec))) {
		return NULL;
	}
	return PyModule_Create(&definition);
}
