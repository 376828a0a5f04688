"""Runs the kernels of variables.cu, from modules that are loaded one after the other."""

import ctypes
import struct
import sys
from pathlib import Path

import driver

driver.start()
out, keys = driver.upload(bytes(128)), driver.upload(struct.pack("32i", *range(5, 37)))
job = ctypes.create_string_buffer(struct.pack("Qib", out.value, int(sys.argv[2]), -3), 16)
for turn in range(3):
    module = driver.load(Path(sys.argv[1]).read_bytes())
    driver.write(driver.variable(module, "weights"), struct.pack("4f", 0.5, 0.25, turn, 8))
    driver.write(driver.variable(module, "launches"), struct.pack("i", 10 * turn))
    driver.launch(module, "mix", 32, job, keys)
    print(driver.download(out, 128).hex(), driver.download(driver.variable(module, "launches"), 4))
    if turn < 2:
        driver.call("cuModuleUnload", module)
driver.launch(module, "dispatch", 1, keys)
print(driver.download(keys, 4))
