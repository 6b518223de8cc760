//! The GPU: its libraries, its memory, and its queue of work.

use std::ffi::{CString, c_void};
use std::marker::PhantomData;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

use bytemuck::{NoUninit, Pod};
use cudarc::cublas::result::{self as blas, CublasError};
use cudarc::cublas::sys::{self as blas_sys, cublasOperation_t, cudaDataType};
use cudarc::driver::result::{self as driver, DriverError};
use cudarc::driver::sys::{self, CUdevice_attribute, CUresult};
use cudarc::nvrtc::result::{self as nvrtc, NvrtcError};
use cudarc::nvrtc::sys as nvrtc_sys;
use once_cell::sync::OnceCell;

use super::kernels::{self, THREADS};
use crate::error::{Error, Result, ensure};
use crate::numerics::memory;

const OR_THE_CPU: &str = "or set device = \"cpu\"";

/// It is never closed: a host may free a flow while its process ends, when CUDA has already gone.
static CARD: OnceCell<Card> = OnceCell::new();
/// The process that opened the card, or zero.
static OPENER: AtomicU32 = AtomicU32::new(0);

/// A place in the card's memory.
pub(super) type Address = sys::CUdeviceptr;

pub(super) struct Card {
    context: sys::CUcontext,
    stream: sys::CUstream,
    kernels: sys::CUmodule,
    blas: blas_sys::cublasHandle_t,
    turn: Mutex<()>,
}

// SAFETY: the driver's handles may be used from any thread, and `turn` guards that of cuBLAS.
unsafe impl Send for Card {}
unsafe impl Sync for Card {}

/// One thread's turn at the card. Work is queued in order, and only a download waits for it.
pub(super) struct Turn {
    card: &'static Card,
    _current: Current,
    _guard: MutexGuard<'static, ()>,
}

/// Makes a context this thread's, and then gives a host that uses CUDA its own back.
struct Current;

pub(super) struct Buffer<T> {
    card: &'static Card,
    address: Address,
    len: usize,
    elements: PhantomData<T>,
}

/// A column-major matrix.
#[derive(Clone, Copy)]
pub(super) struct Operand {
    pub address: Address,
    /// Elements from one column to the next.
    pub stride: usize,
    pub is_transposed: bool,
}

/// `target = factor * left * right + kept * target`, with sums in single precision.
pub(super) struct Multiplication {
    pub left: Operand,
    pub right: Operand,
    pub target: Operand,
    /// The target's rows and columns, and the terms of each sum.
    pub sizes: [usize; 3],
    pub factor: f32,
    pub kept: f32,
    /// Whether `left` and `right` are in half precision.
    pub is_of_halves: bool,
}

impl Card {
    pub(super) fn open() -> Result<&'static Self> {
        // Before any lock, which a fork may have caught closed.
        ensure!(
            !is_forked(),
            Unavailable,
            "device is \"cuda\", and this process was forked from one that had used the GPU, which \
             CUDA does not survive; fork before the first use, {OR_THE_CPU}"
        );
        OPENER.store(std::process::id(), Ordering::Relaxed);
        CARD.get_or_try_init(|| Self::new().inspect_err(|_| OPENER.store(0, Ordering::Relaxed)))
    }

    fn new() -> Result<Self> {
        ensure_libraries()?;
        let device = driver::init().and_then(|()| driver::device::get(0)).map_err(|cause| {
            Error::Unavailable(format!(
                "device is \"cuda\", and the driver finds no GPU to use ({:?}); check nvidia-smi \
                 and CUDA_VISIBLE_DEVICES, {OR_THE_CPU}",
                cause.0
            ))
        })?;
        // SAFETY: each handle comes from the call before, and the image is one that NVRTC made.
        unsafe {
            let [major, minor] = [
                CUdevice_attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR,
                CUdevice_attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR,
            ]
            .map(|attribute| driver::device::get_attribute(device, attribute));
            let image = compile(&format!("sm_{}{}", major?, minor?))?;

            let context = driver::primary_ctx::retain(device)?;
            let _current = Current::make(context)?;
            let kernels = driver::module::load_data(image.as_ptr().cast())?;
            let stream = driver::stream::create(driver::stream::StreamKind::NonBlocking)?;
            let blas = blas::create_handle()?;
            blas::set_stream(blas, stream.cast())?;
            Ok(Self { context, stream, kernels, blas, turn: Mutex::new(()) })
        }
    }
}

fn is_forked() -> bool {
    ![0, std::process::id()].contains(&OPENER.load(Ordering::Relaxed))
}

/// cudarc would panic at the first call into one that is missing.
fn ensure_libraries() -> Result<()> {
    const TOOLKIT: &str = "put the libraries of CUDA 13 on LD_LIBRARY_PATH";
    const DRIVER: &str = "run on a machine with an NVIDIA GPU and its driver";
    for (is_present, name, remedy) in [
        (sys::is_culib_present as unsafe fn() -> bool, "libcuda.so", DRIVER),
        (nvrtc_sys::is_culib_present, "libnvrtc.so", TOOLKIT),
        (blas_sys::is_culib_present, "libcublas.so", TOOLKIT),
    ] {
        ensure!(
            // SAFETY: it loads one of NVIDIA's libraries.
            unsafe { is_present() },
            Unavailable,
            "device is \"cuda\", and {name} cannot be loaded; {remedy}, {OR_THE_CPU}"
        );
    }
    Ok(())
}

/// The kernels' machine code.
fn compile(architecture: &str) -> Result<Vec<u8>> {
    let source = c_string(&kernels::source())?;
    let program = nvrtc::create_program(&source, Some(c"kernels.cu"))?;
    // SAFETY: the program lives until the last call, and the image has the size that it asks for.
    unsafe {
        let image = || {
            let target = format!("--gpu-architecture={architecture}");
            nvrtc::compile_program(program, &[&target, "--device-as-default-execution-space"])?;
            let mut len = 0;
            nvrtc_sys::nvrtcGetCUBINSize(program, &raw mut len).result()?;
            let mut image = vec![0_u8; len];
            nvrtc_sys::nvrtcGetCUBIN(program, image.as_mut_ptr().cast()).result()?;
            Ok(image)
        };
        let image = image().map_err(|NvrtcError(cause)| {
            let log = nvrtc::get_program_log(program).unwrap_or_default();
            let log = String::from_utf8_lossy(bytemuck::cast_slice(&log));
            Error::Unavailable(format!(
                "device is \"cuda\", and NVRTC cannot compile for this GPU, an {architecture} \
                 ({cause:?}: {}); use a CUDA that supports it, {OR_THE_CPU}",
                log.trim_end_matches(['\0', '\n'])
            ))
        });
        nvrtc::destroy_program(program)?;
        image
    }
}

fn c_string(text: &str) -> Result<CString> {
    CString::new(text).map_err(|cause| Error::Internal(cause.to_string()))
}

impl Current {
    fn make(context: sys::CUcontext) -> Result<Self> {
        // SAFETY: the context is retained for good.
        unsafe { sys::cuCtxPushCurrent_v2(context) }.result()?;
        Ok(Self)
    }
}

impl Drop for Current {
    fn drop(&mut self) {
        let mut ours = std::ptr::null_mut();
        // SAFETY: this thread pushed it.
        unsafe { sys::cuCtxPopCurrent_v2(&raw mut ours) };
    }
}

impl Turn {
    pub(super) fn take() -> Result<Self> {
        let card = Card::open()?;
        let guard = card.turn.lock().unwrap_or_else(PoisonError::into_inner);
        Ok(Self { card, _current: Current::make(card.context)?, _guard: guard })
    }

    pub(super) fn zeros<T: NoUninit>(&self, len: usize) -> Result<Buffer<T>> {
        // SAFETY: the context is current. The driver refuses a size of zero.
        let address = unsafe { driver::malloc_sync(len.max(1) * size_of::<T>()) }?;
        let buffer = Buffer { card: self.card, address, len, elements: PhantomData };
        self.clear(&buffer, len)?;
        Ok(buffer)
    }

    pub(super) fn copy_of<T: NoUninit>(&self, values: &[T]) -> Result<Buffer<T>> {
        let buffer = self.zeros(values.len())?;
        self.upload(values, &buffer, 0)?;
        Ok(buffer)
    }

    /// Sees that it holds at least `len` elements, which are then arbitrary.
    pub(super) fn reserve<T: NoUninit>(&self, buffer: &mut Buffer<T>, len: usize) -> Result<()> {
        if buffer.len < len {
            // The old memory goes first, since both may not fit.
            *buffer = self.zeros(0)?;
            *buffer = self.zeros(len)?;
        }
        Ok(())
    }

    /// Zeroes the first elements.
    pub(super) fn clear<T: NoUninit>(&self, buffer: &Buffer<T>, len: usize) -> Result<()> {
        let (address, bytes) = (buffer.span(0, len), len * size_of::<T>());
        // SAFETY: the span is within the buffer.
        Ok(unsafe { driver::memset_d8_async(address, 0, bytes, self.card.stream) }?)
    }

    pub(super) fn upload<T: NoUninit>(
        &self,
        values: &[T],
        to: &Buffer<T>,
        start: usize,
    ) -> Result<()> {
        let address = to.span(start, values.len());
        // SAFETY: the span is within the buffer. Pageable memory is read before the call returns.
        Ok(unsafe { driver::memcpy_htod_async(address, values, self.card.stream) }?)
    }

    pub(super) fn download<T: Pod>(
        &self,
        from: &Buffer<T>,
        start: usize,
        len: usize,
    ) -> Result<Vec<T>> {
        let mut values = memory::filled(len, T::zeroed(), "the GPU's results")?;
        // SAFETY: the span is within the buffer, and `values` outlives the copy.
        unsafe {
            driver::memcpy_dtoh_async(&mut values, from.span(start, len), self.card.stream)?;
            driver::stream::synchronize(self.card.stream)?;
        }
        Ok(values)
    }

    /// Queues a kernel on a grid of blocks.
    ///
    /// # Safety
    /// `argument` must be the kernel's only one, and address all the memory that the kernel uses.
    pub(super) unsafe fn launch<T: Pod>(
        &self,
        kernel: &str,
        [columns, rows]: [usize; 2],
        mut argument: T,
    ) -> Result<()> {
        let (grid, block) = ((columns as u32, rows as u32, 1), (THREADS as u32, 1, 1));
        let arguments = &mut [(&raw mut argument).cast::<c_void>()];
        unsafe {
            let kernel = driver::module::get_function(self.card.kernels, c_string(kernel)?)?;
            Ok(driver::launch_kernel(kernel, grid, block, 0, self.card.stream, arguments)?)
        }
    }

    /// # Safety
    /// Each operand must lie within a buffer.
    pub(super) unsafe fn multiply(&self, multiplication: Multiplication) -> Result<()> {
        let Multiplication { left, right, target, sizes, factor, kept, is_of_halves } =
            multiplication;
        let [rows, columns, terms] = sizes.map(|size| size as i32);
        let single = cudaDataType::CUDA_R_32F;
        let element = if is_of_halves { cudaDataType::CUDA_R_16F } else { single };
        unsafe {
            Ok(blas::gemm_ex(
                self.card.blas,
                left.operation(),
                right.operation(),
                rows,
                columns,
                terms,
                (&raw const factor).cast(),
                left.address as *const c_void,
                element,
                left.stride as i32,
                right.address as *const c_void,
                element,
                right.stride as i32,
                (&raw const kept).cast(),
                target.address as *mut c_void,
                single,
                target.stride as i32,
                blas_sys::cublasComputeType_t::CUBLAS_COMPUTE_32F,
                blas_sys::cublasGemmAlgo_t::CUBLAS_GEMM_DEFAULT,
            )?)
        }
    }
}

impl<T> Buffer<T> {
    pub(super) fn address(&self) -> Address {
        self.address
    }

    /// The matrix that starts at this element.
    pub(super) fn operand(&self, start: u32, stride: usize) -> Operand {
        Operand { address: self.span(start as usize, 0), stride, is_transposed: false }
    }

    fn span(&self, start: usize, len: usize) -> Address {
        assert!(start + len <= self.len, "a span leaves its buffer on the GPU");
        self.address + (start * size_of::<T>()) as Address
    }
}

impl<T> Drop for Buffer<T> {
    fn drop(&mut self) {
        // A forked child does not own the memory. A card that has failed keeps it.
        if !is_forked()
            && let Ok(_current) = Current::make(self.card.context)
        {
            // SAFETY: no queued work uses it after the wait.
            let _ = unsafe {
                driver::stream::synchronize(self.card.stream)
                    .and_then(|()| driver::free_sync(self.address))
            };
        }
    }
}

impl Operand {
    pub(super) fn transposed(self) -> Self {
        Self { is_transposed: !self.is_transposed, ..self }
    }

    fn operation(self) -> cublasOperation_t {
        match self.is_transposed {
            true => cublasOperation_t::CUBLAS_OP_T,
            false => cublasOperation_t::CUBLAS_OP_N,
        }
    }
}

fn failure(cause: impl std::fmt::Debug, is_out_of_memory: bool) -> Error {
    if is_out_of_memory {
        return Error::OutOfMemory(format!(
            "the GPU's memory is full; use a smaller network or training.batch_size, end other \
             work on the card, {OR_THE_CPU}"
        ));
    }
    Error::Unavailable(format!(
        "the GPU failed with {cause:?}; check it with nvidia-smi, and that its driver supports the \
         CUDA libraries, {OR_THE_CPU}"
    ))
}

impl From<DriverError> for Error {
    fn from(DriverError(cause): DriverError) -> Self {
        failure(cause, cause == CUresult::CUDA_ERROR_OUT_OF_MEMORY)
    }
}

impl From<CublasError> for Error {
    fn from(CublasError(cause): CublasError) -> Self {
        failure(cause, cause == blas_sys::cublasStatus_t::CUBLAS_STATUS_ALLOC_FAILED)
    }
}

impl From<NvrtcError> for Error {
    fn from(NvrtcError(cause): NvrtcError) -> Self {
        failure(cause, false)
    }
}
