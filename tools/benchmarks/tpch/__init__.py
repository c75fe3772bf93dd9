"""The 22 queries of TPC-H as views, on data of its shape. This is no TPC-H benchmark."""
