"""Writes the files in this folder with NumPy and SciPy. Run it from here."""

import numpy as np
from scipy import sparse  # type: ignore[import-untyped]

ramp = np.arange(24).reshape(2, 3, 4)
np.save("c.npy", ramp.astype("<f2"))
np.save("fortran-big-endian.npy", np.asfortranarray(ramp.astype(">i4")))
for major in (2, 3):
    with open(f"version{major}.npy", "wb") as file:
        np.lib.format.write_array(file, ramp.astype("u1"), version=(major, 0))
np.savez("stored.npz", ramp=ramp.astype("f4"), flags=np.array([True, False]))
np.savez_compressed(
    "deflated.npz", flags=np.array([True, False]), ramp=ramp.astype("f4")
)

# Headers of every type, and of every length around a multiple of 64 bytes.
with open("headers.bin", "wb") as file:
    cases: list[tuple[str, tuple[int, ...]]] = [
        (code, (3,)) for code in "?BHIQbhiqefdFD"
    ]
    shapes = [(), (0,), (123456, 0)] + [
        (0,) + (1,) * n + (10**k,) for n in range(11, 14) for k in range(3)
    ]
    for code, shape in cases + [("f4", shape) for shape in shapes]:
        np.save(file, np.zeros(shape, code))

mask = sparse.coo_array(np.array([[0, 1, 1], [1, 0, 0]], bool))
for name in ("coo", "csr", "dia"):
    sparse.save_npz(f"{name}.npz", mask.asformat(name))
