/** A field's type: a name such as `'float3'` or `'uint[4]'`, a struct, or `[type, length]`. */
export type FieldType = string | StructFields | { readonly size: number } | readonly [FieldType, number]

/** The fields of a struct, in order. */
export interface StructFields {
  readonly [name: string]: FieldType
}

/** The JavaScript value of a field's type. */
export type FieldValue<T> = T extends `${infer Item}[${number}]`
  ? FieldValue<Item>[]
  : T extends `${infer Scalar extends 'long' | 'ulong'}${number}`
    ? FieldValue<Scalar>[]
    : T extends 'long' | 'ulong'
      ? bigint
      : T extends `${string}${2 | 3 | 4 | 8 | 16}`
        ? number[]
        : T extends string
          ? number
          : T extends readonly [infer Item, number]
            ? FieldValue<Item>[]
            : T extends { decodeAll(bytes: HostData): (infer Value)[] }
              ? Value
              : { -readonly [K in keyof T]: FieldValue<T[K]> }

/** What `encode` takes for a value: typed arrays for arrays, and safe integers for `bigint`s, will do too. */
export type FieldInput<V> = V extends bigint
  ? bigint | number
  : V extends number
    ? number
    : V extends (infer Item)[]
      ? ArrayLike<FieldInput<Item>>
      : { readonly [K in keyof V]: FieldInput<V[K]> }

/** How a struct lies in memory. */
export interface StructLayout<F extends StructFields = StructFields> {
  /** The struct's `sizeof`. */
  readonly size: number
  /** What its address must be a multiple of. */
  readonly alignment: number
  /** Where each field starts, in bytes. */
  readonly offsets: { readonly [K in keyof F]: number }
  /** The bytes of one struct, or of an array of them. */
  encode(value: FieldInput<FieldValue<F>> | readonly FieldInput<FieldValue<F>>[]): Uint8Array
  /** One value if `bytes` hold exactly one struct, else an array of them. */
  decode(bytes: HostData): FieldValue<F> | FieldValue<F>[]
  /** The structs in `bytes`, always as an array. */
  decodeAll(bytes: HostData): FieldValue<F>[]
  /** The struct's `typedef` in OpenCL C. */
  declaration(name: string): string
}

/** A struct's layout by OpenCL C's rules. */
export declare function struct<const F extends StructFields>(fields: F): StructLayout<F>
