"""One module for each kind of file. Each leaves the parsing to a library."""

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
PARQUET = (".parquet", ".pq")
ARRAYS = (".mat", ".npy", ".npz")
LIBSVM = (".libsvm", ".svm", ".svmlight")
