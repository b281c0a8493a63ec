//! Calls the method that a case names.

use ascend_ops::{
    Attention, Bits, CacheShape, Conv, DType, DeviceBuffer, Gelu, Generator, INFER, PagedCache,
    Pairs, Pool, Precision, QuantizedWeight, Result, Scalar, Stream, Tensor,
};
use serde_json::Value;

pub(crate) fn dtype(name: &Value) -> DType {
    *DType::ALL
        .iter()
        .find(|dtype| name == dtype.name())
        .unwrap()
}

pub(crate) fn bytes(tensor: &Value) -> Vec<u8> {
    let hex = tensor["bytes"].as_str().unwrap();
    (0..hex.len())
        .step_by(2)
        .map(|at| u8::from_str_radix(&hex[at..at + 2], 16).unwrap())
        .collect()
}

pub(crate) fn sizes(list: &Value) -> Vec<usize> {
    serde_json::from_value(list.clone()).unwrap()
}

pub(crate) struct Call<'a> {
    operator: &'a str,
    args: &'a [Value],
    tensors: Vec<Option<Tensor>>,
}

impl<'a> Call<'a> {
    pub(crate) fn new(stream: &Stream, case: &'a Value) -> Self {
        let upload =
            |tensor: &Value| {
                let (buffer, dtype) = (
                    DeviceBuffer::from_slice(stream, &bytes(tensor))?,
                    dtype(&tensor["dtype"]),
                );
                let offset = tensor["offset"].as_u64().unwrap() as usize;
                Tensor::from_bytes(stream, &buffer, dtype, [buffer.len() / dtype.size()])?
                    .as_strided(sizes(&tensor["shape"]), sizes(&tensor["strides"]), offset)
            };
        let args = case["args"].as_array().unwrap();
        let tensors = args
            .iter()
            .map(|arg| arg.is_object().then(|| upload(arg).unwrap()))
            .collect();
        Self {
            operator: case["operator"].as_str().unwrap(),
            args,
            tensors,
        }
    }

    pub(crate) fn shown(&self) -> String {
        let show = |(arg, tensor): (&Value, &Option<Tensor>)| {
            tensor
                .as_ref()
                .map_or_else(|| arg.to_string(), |tensor| format!("{tensor:?}"))
        };
        self.args
            .iter()
            .zip(&self.tensors)
            .map(show)
            .collect::<Vec<_>>()
            .join(", ")
    }

    fn conv<const N: usize>(&self, precision: Precision) -> Conv<N> {
        let [stride, padding, dilation] =
            [3, 4, 5].map(|at| sizes(&self.args[at]).try_into().unwrap());
        let groups = self.args[6].as_u64().unwrap() as usize;
        Conv {
            stride,
            padding,
            dilation,
            groups,
            precision,
        }
    }

    /// Runs the method that allocates, or with `outs` its twin.
    pub(crate) fn run(&self, outs: Option<&[Tensor]>) -> Result<Vec<Tensor>> {
        let optional = |at: usize| self.tensors[at].as_ref();
        let tensor = |at| optional(at).unwrap();
        let int = |at: usize| self.args[at].as_i64().unwrap() as isize;
        let size = |at| int(at) as usize;
        let flag = |at: usize| self.args[at].as_bool().unwrap();
        let real = |at: usize| {
            self.args[at]
                .as_f64()
                .unwrap_or_else(|| self.args[at].as_str().unwrap().parse().unwrap())
        };
        let number = |at: usize| {
            self.args[at]
                .as_i64()
                .map_or_else(|| Scalar::from(real(at)), Scalar::from)
        };
        let dims = |at: usize| serde_json::from_value::<Vec<isize>>(self.args[at].clone()).unwrap();
        let shape = |at: usize| sizes(&self.args[at]);
        let inferring = |at| -> Vec<_> {
            let len = |len: isize| len.try_into().unwrap_or(INFER);
            dims(at).into_iter().map(len).collect()
        };
        let (x, operator) = (tensor(0), self.operator);
        let precision = Precision::highest(x.device());
        let has_tensor = self.tensors.last().is_some_and(Option::is_some);

        macro_rules! one {
            ($($name:ident $into:ident),* : $args:tt) => {$(one!(@ $name $into $args);)*};
            (@ $name:ident $into:ident ($($arg:expr),*)) => {
                if operator == stringify!($name).trim_end_matches("_with") {
                    return match outs {
                        None => Ok(vec![x.$name($($arg),*)?]),
                        Some(outs) => x.$into($($arg,)* &outs[0]).map(|()| outs.to_vec()),
                    };
                }
            };
        }
        macro_rules! two {
            ($name:ident $into:ident: ($($arg:expr),*)) => {
                if operator == stringify!($name) {
                    return match outs {
                        None => x.$name($($arg),*).map(|(values, indices)| vec![values, indices]),
                        Some(outs) => x.$into($($arg,)* &outs[0], &outs[1]).map(|()| outs.to_vec()),
                    };
                }
            };
        }

        one!(gelu gelu_into: (if flag(1) { Gelu::Tanh } else { Gelu::Exact }));
        if !has_tensor {
            one!(add add_into, sub sub_into, mul mul_into, div div_into: (number(1)));
            one!(remainder remainder_into, fmod fmod_into, floor_divide floor_divide_into: (number(1)));
            one!(scatter scatter_into: (int(1), tensor(2), number(3)));
            one!(where_cond where_cond_into: (tensor(1), number(2)));
            one!(eq eq_into, ne ne_into, lt lt_into, le le_into, gt gt_into, ge ge_into: (number(1)));
        }
        one!(embedding embedding_into: (tensor(1)));
        one!(pow pow_into, clamp_min clamp_min_into, clamp_max clamp_max_into: (number(1)));
        one!(clamp clamp_into: (number(1), number(2)));
        one!(where_cond where_cond_into: (tensor(1), tensor(2)));
        one!(masked_fill masked_fill_into: (tensor(1), number(2)));
        one!(cast cast_into: (dtype(&self.args[1])));
        one!(tril tril_into, triu triu_into, softmax softmax_into, log_softmax log_softmax_into, cumsum cumsum_into: (int(1)));
        one!(sum sum_into, mean mean_into, amax amax_into, amin amin_into: (&dims(1)[..], flag(2)));
        one!(argmax argmax_into, argmin argmin_into: (int(1), flag(2)));
        one!(index_select index_select_into, gather gather_into: (int(1), tensor(2)));
        one!(matmul_with matmul_with_into, bmm_with bmm_with_into: (tensor(1), precision));
        one!(addmm_with addmm_with_into: (tensor(1), tensor(2), real(3), real(4), precision));
        one!(linear_with linear_with_into: (tensor(1), optional(2), precision));
        one!(layer_norm layer_norm_into: (&shape(1), optional(2), optional(3), real(4)));
        one!(rms_norm rms_norm_into: (tensor(1), real(2)));
        one!(var var_into, std std_into: (&dims(1)[..], size(2), flag(3)));
        one!(prod_dim prod_dim_into: (int(1), flag(2)));
        one!(any any_into, all all_into: (&dims(1)[..], flag(2)));
        one!(flip flip_into: (&dims(1)[..]));
        one!(roll roll_into: (int(1), int(2)));
        one!(repeat repeat_into: (shape(1)));
        one!(pad pad_into: (dims(1), number(2)));
        one!(scatter scatter_into, scatter_add scatter_add_into: (int(1), tensor(2), tensor(3)));
        one!(index_copy index_copy_into, index_add index_add_into: (int(1), tensor(2), tensor(3)));
        one!(index_put index_put_into: (&(3..self.args.len()).map(tensor).collect::<Vec<_>>(), tensor(1), flag(2)));
        let pair = |at: usize| <[usize; 2]>::try_from(shape(at)).unwrap();
        let pool = || Pool {
            kernel: pair(1),
            stride: pair(2),
            padding: pair(3),
            ceil_mode: flag(4),
        };
        let bits = |at| {
            if size(at) == 4 {
                Bits::Four
            } else {
                Bits::Eight
            }
        };
        one!(conv1d conv1d_into, conv2d conv2d_into: (tensor(1), optional(2), self.conv(precision)));
        one!(batch_norm batch_norm_into: (tensor(1), tensor(2), optional(3), optional(4), real(5)));
        one!(max_pool2d max_pool2d_into: (pool()));
        one!(avg_pool2d avg_pool2d_into: (pool(), flag(5)));
        one!(adaptive_avg_pool2d adaptive_avg_pool2d_into, upsample_nearest2d upsample_nearest2d_into: (pair(1)));
        one!(upsample_bilinear2d upsample_bilinear2d_into: (pair(1), flag(2)));
        one!(swiglu swiglu_into: (int(1)));
        one!(rotary rotary_into: (tensor(1), tensor(2), if flag(3) { Pairs::Interleaved } else { Pairs::Halves }));
        one!(attention attention_into: (tensor(1), tensor(2), Attention { causal: flag(3), mask: optional(4), scale: self.args[5].as_f64(), precision }));
        one!(quantized_linear quantized_linear_into, w8a8_linear w8a8_linear_into: (&QuantizedWeight::from_parts(tensor(1), tensor(2), bits(3))?, optional(4)));
        two!(add_rms_norm add_rms_norm_into: (tensor(1), tensor(2), real(3)));
        two!(quantize_rows quantize_rows_into: ());
        two!(max_dim max_dim_into: (int(1), flag(2)));
        two!(min_dim min_dim_into: (int(1), flag(2)));
        two!(median_dim median_dim_into: (int(1), flag(2)));
        two!(sort sort_into: (int(1), flag(2)));
        two!(kthvalue kthvalue_into: (size(1), int(2), flag(3)));
        two!(topk topk_into: (size(1), int(2), flag(3)));

        let parts = match operator {
            "split" => x.split(size(1), int(2))?,
            "chunk" => x.chunk(size(1), int(2))?,
            "quantize" => {
                let weight = QuantizedWeight::quantize(x, bits(1), Some(size(2)))?;
                vec![weight.values().clone(), weight.scales().clone()]
            }
            _ => Vec::new(),
        };
        if !parts.is_empty() {
            for (out, part) in outs.unwrap_or_default().iter().zip(&parts) {
                out.copy_from(part)?;
            }
            return Ok(parts);
        }

        let out = outs.map(|outs| outs[0].clone());
        let method = ascend_ops::internal::methods().find(|method| method.name == operator);
        if let Some(call) = method.and_then(|method| method.call) {
            let inputs: Vec<_> = self.tensors.iter().flatten().collect();
            return Ok(vec![call(&inputs, out.as_ref())?]);
        }
        let written = |write: &dyn Fn(&Tensor) -> Result<()>| {
            let out = out
                .clone()
                .map_or_else(|| Tensor::zeros(x.stream(), x.dtype(), x.shape()), Ok)?;
            write(&out).map(|()| out)
        };
        let result = match (operator, &out) {
            ("copy_from", _) => written(&|out| out.copy_from(tensor(1))),
            ("fill", _) => written(&|out| out.fill(number(1))),
            ("full", None) => Tensor::full(x.stream(), x.dtype(), x.shape(), number(1)),
            ("arange", None) => {
                Tensor::arange(x.stream(), x.dtype(), number(1), number(2), number(3))
            }
            ("arange", _) => {
                written(&|out| Tensor::arange_into(number(1), number(2), number(3), out))
            }
            ("cat", None) => Tensor::cat(&[x, tensor(1), tensor(2)], int(3)),
            ("cat", _) => written(&|out| Tensor::cat_into(&[x, tensor(1), tensor(2)], int(3), out)),
            ("stack", None) => Tensor::stack(&[x, tensor(1)], int(2)),
            ("stack", _) => written(&|out| Tensor::stack_into(&[x, tensor(1)], int(2), out)),
            ("fill_uniform", _) => {
                written(&|out| out.fill_uniform(real(1), real(2), &mut Generator::new(0)))
            }
            ("fill_normal", _) => {
                written(&|out| out.fill_normal(real(1), real(2), &mut Generator::new(0)))
            }
            (_, Some(_)) => written(&|out| out.copy_from(&self.run(None)?[0])),
            ("paged_attention", _) => paged_attention(x, tensor(1), tensor(2)),
            ("nonzero", _) => x.nonzero(),
            ("masked_select", _) => x.masked_select(tensor(1)),
            ("transpose", _) => x.transpose(int(1), int(2)),
            ("permute", _) => x.permute(dims(1)),
            ("narrow", _) => x.narrow(int(1), size(2), size(3)),
            ("slice", _) => x.slice(int(1), size(2)..size(3), size(4)),
            ("select", _) => x.select(int(1), size(2)),
            ("squeeze", _) => x.squeeze(int(1)),
            ("unsqueeze", _) => x.unsqueeze(int(1)),
            ("expand", _) => x.expand(shape(1)),
            ("view", _) => x.view(inferring(1)),
            ("reshape", _) => x.reshape(inferring(1)),
            _ => panic!("no operator is called {operator}"),
        };
        Ok(vec![result?])
    }
}

/// Each is `[batch, tokens, heads, size]`. One step stores the tokens that have no query, and a second
/// the rest.
fn paged_attention(query: &Tensor, key: &Tensor, value: &Tensor) -> Result<Tensor> {
    let [batch, len, heads, head_size] = key.shape().try_into().unwrap();
    let blocks = batch * len.div_ceil(PagedCache::BLOCK);
    let shape = CacheShape {
        layers: 1,
        blocks,
        heads,
        head_size,
    };
    let mut cache = PagedCache::new(query.stream(), query.dtype(), shape)?;
    let sequences: Vec<_> = (0..batch).map(|_| cache.add()).collect();
    let growth = |count| Vec::from_iter(sequences.iter().map(|sequence| (*sequence, count)));
    let rows = |x: &Tensor, start, count| {
        x.narrow(1, start, count)?
            .reshape([batch * count, INFER, head_size])
    };
    let (new, old) = (query.size(1)?, len - query.size(1)?);
    if old > 0 {
        cache
            .step(&growth(old))?
            .write(0, &rows(key, 0, old)?, &rows(value, 0, old)?)?;
    }
    let mut step = cache.step(&growth(new))?;
    step.write(0, &rows(key, old, new)?, &rows(value, old, new)?)?;
    step.attention(0, &rows(query, 0, new)?, None)
}
